"""No access of system scope reaches the PTX with a narrower one."""

import re
import subprocess

import pytest

INTEGER_MODES = ["and", "or", "xor", "add", "max", "min", "umax", "umin", "xchg"]
UPDATES = [
    *((mode, element) for mode in INTEGER_MODES for element in ("i32", "i64")),
    *(("addf", element) for element in ("f16", "bf16", "f32", "f64")),
    ("xchg", "f32"),
]


def make_kernel(mode, element):
    kind = f"!tile.ptr<{element}>"
    swap = f"tile.atomic_cas_tko acq_rel sys %p, %old, %x token = %t : {kind}"
    return f"""
    tile.entry @{mode}_{element}(%p: {kind}) {{
      %x, %read = tile.load_ptr_tko acquire sys %p : {kind}
      %old, %t = tile.atomic_rmw_tko relaxed sys {mode} %p, %x token = %read : {kind}
      {swap * ("16" not in element)}
      tile.store_ptr_tko release sys %p, %old token = %t : {kind}
      tile.return
    }}"""


@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
def test_system_scope_is_kept(arch, tmp_path):
    text = "".join(make_kernel(*update) for update in UPDATES)
    command = ["tile-translate", f"--arch={arch}"]
    ptx = subprocess.check_output([*command, "--tile-to-ptx"], input=text, text=True)
    for kernel, update in zip(ptx.split(".entry")[1:], UPDATES, strict=True):
        found = re.findall(r"\b(?:atom|fence|(?:ld|st)\.relaxed)\.\S+", kernel)
        assert {name.split(".")[0] for name in found} == {"atom", "fence", "ld", "st"}
        assert all(".sys" in name for name in found), (update, found)
    assemble = [*command, "--tile-to-cubin", "-o", tmp_path / "kernels.cubin"]
    subprocess.run(assemble, input=text, text=True, check=True)
