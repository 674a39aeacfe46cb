"""A cuTile program that knows nothing of Tile. It says whose cubins it gets."""

import concurrent.futures
import io
import multiprocessing
import sys


def identify():
    import cuda.tile as ct
    from cuda.tile import compilation
    from cutile_kernels import fill

    array = compilation.ArrayConstraint(
        ct.float32,
        1,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
    )
    convention = compilation.CallingConvention.cutile_python_v1()
    signatures = [compilation.KernelSignature([array, 7], convention)]
    file = io.BytesIO()
    compilation.export_kernel(
        fill, signatures, file, gpu_code="sm_90", output_format="cubin"
    )
    return "tile" if b"__tile_launch_record" in file.getvalue() else "other"


def identify_in_worker():
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
        return pool.submit(identify).result()


if __name__ == "__main__":
    print(identify(), identify_in_worker(), sys.argv[1:])
