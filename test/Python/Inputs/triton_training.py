"""One forward and backward step under torch.compile. Prints who compiled its kernels."""

import os
from pathlib import Path

import torch
from torch._inductor.async_compile import AsyncCompile
from torch.nn import functional


def find_loss(table, weight, tokens):
    hidden = functional.layer_norm(table[tokens], [96])
    return functional.cross_entropy(functional.gelu(hidden) @ weight, tokens)


if __name__ == "__main__":
    # Until its workers are up, Inductor compiles in this process.
    AsyncCompile.wait_pool_ready()
    torch.manual_seed(0)
    table = torch.randn(50, 96, device="cuda", requires_grad=True)
    weight = torch.randn(96, 50, device="cuda", requires_grad=True)
    tokens = torch.randint(50, [200], device="cuda")
    results = []
    for function in (find_loss, torch.compile(find_loss, fullgraph=True)):
        loss = function(table, weight, tokens)
        results.append([loss, *torch.autograd.grad(loss, [table, weight])])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)

    cubins = Path(os.environ["TRITON_CACHE_DIR"]).rglob("*.cubin")
    is_ours = [b"__tile_launch_record" in path.read_bytes() for path in cubins]
    print(f"{sum(is_ours)} of Tile, {is_ours.count(False)} of Triton")
