"""Takes synchronisation out of the compiler's own output; the simulator must notice."""

import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]

# Deep enough that every stage of the pipeline is refilled.
M, N, K = 256, 128, 640

TMA, CP_ASYNC = "arch=sm_90a", "arch=sm_90a tma=false overlap=false"
MULTISTAGE = "arch=sm_90a copying-role=false"
PAIRED = "arch=sm_90a abi=native cluster=2"

# A pattern for the op, and what disables it.
MUTATIONS = {
    "barrier": (r"nvvm\.barrier\b.*", ""),
    "mbarrier_wait": (r"tile_nvvm\.mbarrier_wait .*", ""),
    "copy_wait": (r"nvvm\.cp\.async\.wait\.group .*", ""),
    "wgmma_wait": (r"tile_nvvm\.wgmma_wait \d+", "tile_nvvm.wgmma_wait 1000"),
    "proxy_fence": (r"nvvm\.fence\.proxy \{kind = #nvvm.proxy_kind<async.*", ""),
    "cluster_wait": (r"nvvm\.cluster\.wait.*", ""),
    "init_fence": (r"nvvm\.fence\.mbarrier\.init.*", ""),
    "map_acquire": (r"nvvm\.fence\.proxy\.acquire .*", ""),
}


class Matmul:
    def __init__(self, folder, target):
        self.folder = folder
        random = np.random.default_rng(0)
        a, b = random.integers(-1, 2, (M, K)), random.integers(-1, 2, (K, N))
        self.product = a @ b
        for name, array in {"a": a, "b": b}.items():
            np.save(
                folder / f"{name}.npy", array.astype(ml_dtypes.bfloat16).view(np.uint16)
            )
        # cp.async needs rows that also end on 16-byte boundaries.
        source = (
            (ROOT / "examples/matmul.mlir")
            .read_text()
            .replace(
                "%matrix = tile.make_tensor_view %aligned_base shape(%rows, %cols",
                "%width = tile.assume div_by<8>, %cols : i32\n"
                "%matrix = tile.make_tensor_view %aligned_base shape(%rows, %width",
            )
        )
        command = ["tile-opt", f"--tile-to-nvvm={target}"]
        self.text = subprocess.check_output(command, input=source, text=True)

    def simulate(self, text, *flags):
        """The simulator's complaint; or else None, and the product is right."""
        (self.folder / "mutant.mlir").write_text(text)
        command = ["tile-run", "mutant.mlir", "--device=sim", "--grid=2", "--save=."]
        command += [*flags, "--", "@a.npy", "@b.npy", f"@zeros:{M}x{N}xbf16"]
        result = subprocess.run(
            command,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if result.returncode:
            return result.stderr
        product = np.load(self.folder / "arg10.npy").view(ml_dtypes.bfloat16)
        np.testing.assert_array_equal(product.astype(int), self.product)
        return None


@pytest.mark.parametrize(
    "target",
    [
        TMA,
        f"{TMA} abi=native cluster=1",
        f"{TMA} cluster=2",
        PAIRED,
        CP_ASYNC,
        MULTISTAGE,
        "arch=sm_80",
    ],
)
def test_unchanged_code_raises_no_alarm(tmp_path, target):
    matmul = Matmul(tmp_path, target)
    for flags in [[], ["--seed=1"], ["--seed=2"]]:
        assert matmul.simulate(matmul.text, *flags) is None


@pytest.mark.parametrize(
    ("target", "mutation", "complaint"),
    [
        (TMA, "barrier", "race"),
        (TMA, "mbarrier_wait", "missing wait"),
        (TMA, "wgmma_wait", "missing wait"),
        (TMA, "map_acquire", "missing proxy fence"),
        (PAIRED, "cluster_wait", "(race|uninitialised)"),
        (PAIRED, "init_fence", "race"),
        (CP_ASYNC, "mbarrier_wait", "missing wait"),
        (CP_ASYNC, "proxy_fence", "missing proxy fence"),
        (MULTISTAGE, "copy_wait", "missing wait"),
        (MULTISTAGE, "proxy_fence", "missing proxy fence"),
        ("arch=sm_80", "barrier", "race"),
    ],
)
def test_mutants_are_caught(tmp_path, target, mutation, complaint):
    """Disables one op at a time. Others may imply it, and then the product must be right."""
    matmul = Matmul(tmp_path, target)
    pattern, replacement = MUTATIONS[mutation]
    reports = [
        matmul.simulate(
            matmul.text[: op.start()] + replacement + matmul.text[op.end() :]
        )
        for op in re.finditer(pattern, matmul.text)
    ]
    located = rf"mutant.mlir:\d+:\d+: error: {complaint}"
    assert any(re.match(located, report) for report in reports if report), reports


def test_a_block_must_outlast_its_partners_arrivals(tmp_path):
    """After its last load, the copying role waits until every buffer is empty."""
    matmul = Matmul(tmp_path, f"{PAIRED} occupancy=1")
    head, load, tail = matmul.text.rpartition("bulk.tensor.shared.cluster.global")
    mutant = head + load + re.sub(MUTATIONS["mbarrier_wait"][0], "", tail)
    report = matmul.simulate(mutant)
    assert re.search(r"missing wait: block .* (has ended|ends while)", report), report
