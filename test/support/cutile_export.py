"""Exports cuTile Python kernels as Tile IR bytecode, with no GPU, driver or compiler."""

import io
import sys
from unittest import mock

import cuda.tile as ct
from cuda.tile import _compile, compilation

VERSIONS = ["13.1", "13.2", "13.3", "13.4", "13.5", "13.6"]
# cuTile writes a later one only in its developers' builds.
RELEASED = "13.5"


def array(dtype, rank, *, aligned=True, index_dtype=ct.int32):
    """A row-major array parameter. If `aligned`, its base and rows are multiples of 16 bytes."""
    row_multiple = 128 // max(dtype.bitwidth, 8) if aligned else 1
    return compilation.ArrayConstraint(
        dtype,
        rank,
        index_dtype=index_dtype,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=[1 if axis == rank - 1 else None for axis in range(rank)],
        stride_divisible_by=[
            1 if axis == rank - 1 else row_multiple for axis in range(rank)
        ],
        base_addr_divisible_by=16 if aligned else 1,
    )


def export(
    kernel, *parameters, version=RELEASED, arch="sm_90", output="tileir_bytecode"
):
    """The bytecode of `kernel`, under its Python name.

    A parameter is an `array`, the dtype of a scalar, or the value of a constant. With
    `output="cubin"`, cuTile runs the `tileiras` on PATH.
    """
    signature = compilation.KernelSignature(
        [
            compilation.ScalarConstraint(p) if isinstance(p, ct.DType) else p
            for p in parameters
        ],
        compilation.CallingConvention.cutile_python_v1(),
        symbol=kernel._pyfunc.__name__,
    )
    file = io.BytesIO()
    with mock.patch.object(
        _compile, "dev_features_enabled", lambda: version != RELEASED
    ):
        compilation.export_kernel(
            kernel,
            [signature],
            file,
            gpu_code=arch,
            output_format=output,
            bytecode_version=version,
        )
    return file.getvalue()


def export_to_stdout(kernel, *parameters):
    """For lit tests, whose first argument is the bytecode version."""
    sys.stdout.buffer.write(export(kernel, *parameters, version=sys.argv[1]))
