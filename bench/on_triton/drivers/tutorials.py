"""Triton's tutorials, from the folder in TRITON_TUTORIALS. The tenth needs Blackwell."""

import ast
import functools
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from outside.drivers import Checks, Tensor
from outside.drivers.inputs import F32, FP8, backward, integers, normal, trained
from torch.nn import functional

from . import Driver

F16 = torch.float16


@functools.cache
def load(number: int) -> Any:
    """Leaves out its checks and benchmarks, which start with the first random tensor."""
    [file] = Path(os.environ["TRITON_TUTORIALS"]).glob(f"{number:02}-*.py")
    tree = ast.parse(file.read_text())
    body, has_begun = [], False
    for node in tree.body:
        text = ast.unparse(node)
        is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
        has_begun |= not is_definition and bool(
            re.search(r"torch.rand|test_\w+\(", text)
        )
        if "triton.testing" not in text and (is_definition or not has_begun):
            body.append(node)
    tree.body = body
    module = sys.modules[f"tutorial{number}"] = ModuleType(f"tutorial{number}")
    exec(compile(tree, file, "exec"), vars(module))  # noqa: S102
    return module


def driver(
    name: str, number: int, function: Callable[..., Checks], *arguments: object
) -> Driver:
    return Driver(
        name,
        functools.partial(load, number),
        lambda tutorial, _: function(tutorial, *arguments),
    )


def add(tutorial: Any) -> Checks:
    x, y = (normal(1 << 25, dtype=F32) for _ in range(2))
    return [(tutorial.add(x, y), lambda: x + y)]


def softmax(tutorial: Any, referee: Any) -> None:
    for width in 781, 4096, 12288:
        x = normal(8192, width, dtype=F32)
        call = functools.partial(tutorial.softmax, x)
        referee.compare_calls(tutorial.softmax_kernel, call)


def matmul(tutorial: Any, m: int, n: int, k: int, dtype: object = F16) -> Checks:
    a = normal(m, k, dtype=dtype)
    b = normal(k, n, dtype=dtype) if dtype == F16 else normal(n, k, dtype=dtype).T
    return [(tutorial.matmul(a, b), lambda: a.half() @ b.half())]


def dropout(tutorial: Any) -> None:
    x = normal(1 << 25, dtype=F32)
    tutorial.dropout(x, integers(0, 2, 1 << 25, dtype=torch.int32), 0.5)
    tutorial.seeded_dropout(x, 0.5, 123)


def layer_norm(tutorial: Any, width: int) -> Checks:
    x, *affine = (trained(*s, dtype=F16) for s in [(8192, width), [width], [width]])
    y = tutorial.LayerNorm.apply(x, (width,), *affine, 1e-5)
    backward(y)
    return [(y, lambda: functional.layer_norm(x, (width,), *affine))]


def attention(tutorial: Any, width: int, is_causal: bool) -> Checks:
    qkv = [trained(2, 16, 4096, width, dtype=F16) for _ in range(3)]
    y = tutorial._attention.apply(*qkv, is_causal, width**-0.5, False)
    backward(y)
    reference = functional.scaled_dot_product_attention
    return [(y, lambda: reference(*qkv, is_causal=is_causal))]


def arcsine(tutorial: Any) -> Checks:
    x = normal(1 << 25, dtype=F32, deviation=0.3)
    y = torch.empty_like(x)
    tutorial.asin_kernel[(1 << 15,)](x, y, 1 << 25, BLOCK_SIZE=1024)
    return [(y, x.asin)]


def grouped(tutorial: Any, uses_descriptors: bool) -> Checks:
    lefts = [normal(rows, 2048, dtype=F16) for rows in (512, 1024, 2048, 4096)]
    rights = [normal(2048, 2048, dtype=F16) for _ in lefts]
    results: list[Tensor]
    if uses_descriptors:
        results = tutorial.group_gemm_tma_fn(lefts, [x.T.contiguous() for x in rights])
    else:
        results = tutorial.group_gemm_fn(lefts, rights)
    triples = zip(results, lefts, rights, strict=True)
    return [(c, functools.partial(torch.matmul, a, b)) for c, a, b in triples]


def persistent(tutorial: Any, name: str, dtype: object = F16) -> Checks:
    checks: list[tuple[Tensor, Callable[[], Tensor]]] = []
    for k in 512, 4096:
        a, b = (normal(rows, k, dtype=dtype, deviation=0.5) for rows in (8192, 4096))
        function = getattr(tutorial, name)
        takes_pointers = name in ("matmul", "matmul_persistent")
        c = function(a, b.T) if takes_pointers else function(a, b, False)
        if dtype == F16:
            checks.append((c, functools.partial(torch.matmul, a, b.T)))
    return checks


JOBS = [
    *(
        [driver(f"09-{name}", 9, persistent, f"matmul_{name}")]
        for name in ("descriptor_persistent", "tma_persistent", "persistent", "tma")
    ),
    *(
        [driver(f"06-d{width}{'-causal' * causal}", 6, attention, width, causal)]
        for width in (128, 64)
        for causal in (True, False)
    ),
    [driver("09-fp8", 9, persistent, "matmul_tma", FP8)],
    [
        driver("03-4096", 3, matmul, 4096, 4096, 4096),
        driver("03-ragged", 3, matmul, 4000, 2000, 3008),
        driver("03-1024", 3, matmul, 1024, 1024, 1024),
        driver("03-skinny", 3, matmul, 64, 8192, 4096),
    ],
    [driver("03-fp8", 3, matmul, 4096, 4096, 4096, torch.float8_e5m2)],
    [driver("08", 8, grouped, False), driver("08-tma", 8, grouped, True)],
    [
        driver("01", 1, add),
        Driver("02", functools.partial(load, 2), softmax),
        driver("04", 4, dropout),
        driver("05-1024", 5, layer_norm, 1024),
        driver("05-8192", 5, layer_norm, 8192),
        driver("07", 7, arcsine),
        driver("11", 11, add),
    ],
]
