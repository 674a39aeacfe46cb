"""The routes from each front end to linalg. None cleans up after the front end."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np

from .program import Program

# The function that makes each program, by its name.
MAKERS = {}

TOSA_TO_LINALG = (
    "builtin.module(func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale=true},tosa-to-tensor,canonicalize))"
)
# StableHLO's own conversion, which comes with torch-mlir, leaves CHLO and control flow alone.
PREPARE_STABLEHLO = (
    "builtin.module(func.func(chlo-legalize-to-stablehlo,"
    "iree-stablehlo-legalize-control-flow))"
)
STABLEHLO_TO_LINALG = "builtin.module(stablehlo-legalize-to-linalg)"


def run_passes(tool, pipeline, text):
    command = [tool, f"--pass-pipeline={pipeline}"]
    return subprocess.run(
        command, input=text, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def route(prefix):
    """Turns a conversion into a decorator, which registers what it converts."""

    def make_decorator(convert):
        def register(define):
            MAKERS[f"{prefix}_{define.__name__}"] = functools.partial(convert, define)
            return define

        return register

    return make_decorator


def export(define, output_type):
    """`define` gives a module or a function, its arguments, and perhaps their dynamic sizes."""
    import torch
    from torch_mlir import fx

    class Function(torch.nn.Module):
        def forward(self, *arguments):
            return model(*arguments)

    def to_numpy(tensor):
        is_bf16 = tensor.dtype == torch.bfloat16
        return (tensor.view(torch.uint16) if is_bf16 else tensor).detach().numpy()

    torch.manual_seed(0)
    model, arguments, *dynamic = define()
    if isinstance(model, torch.nn.Module):
        module, shapes = model.eval(), tuple(*dynamic)
    else:
        module, shapes = Function(), tuple(map(tuple, dynamic))
    exported = fx.export_and_import(
        module, *arguments, output_type=output_type, dynamic_shapes=shapes or None
    )
    results = torch.utils._pytree.tree_leaves(module(*arguments))
    return Program(
        str(exported), [*map(to_numpy, arguments)], [*map(to_numpy, results)]
    )


def lower_tosa(program):
    return program._replace(
        text=run_passes("mlir-opt-22", TOSA_TO_LINALG, program.text)
    )


@route("torch")
def from_torch(define):
    return export(define, "linalg-on-tensors")


@route("tosa")
def through_tosa(define):
    return lower_tosa(export(define, "tosa"))


@route("tosa")
def from_tosa(define):
    """`define` gives TOSA's text, its arguments, and the results that NumPy computes."""
    return lower_tosa(Program(*define(np.random.default_rng(0))))


@route("jax")
def from_jax(define):
    import jax

    def to_numpy(array):
        array = np.asarray(array)
        return array.view(np.uint16) if array.dtype.name == "bfloat16" else array

    # Otherwise the arrays that a function closes over become further arguments.
    jax.config.update("jax_embedded_constants_max_bytes", 1 << 30)
    function, arguments = define(np.random.default_rng(0))
    jitted = jax.jit(function, keep_unused=True)
    tools = Path(sys.executable).parent
    text = jitted.lower(*arguments).as_text()
    text = run_passes(tools / "iree-opt", PREPARE_STABLEHLO, text)
    return Program(
        run_passes(tools / "torch-mlir-opt", STABLEHLO_TO_LINALG, text),
        [*map(to_numpy, jax.tree.leaves(arguments))],
        [*map(to_numpy, jax.tree.leaves(jitted(*arguments)))],
    )
