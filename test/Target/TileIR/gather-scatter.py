# RUN: %python %s 13.1 | %import | FileCheck %s
# RUN: %python %s 13.2 | %import | FileCheck %s
# RUN: %python %s 13.3 | %import | FileCheck %s
# RUN: %python %s 13.4 | %import | FileCheck %s
# RUN: %python %s 13.5 | %import | FileCheck %s
# RUN: %python %s 13.5 latency | %import | FileCheck %s --check-prefix=LATENCY

import sys

import cuda.tile as ct
from cutile_export import array, export_to_stdout

LATENCY = 5 if "latency" in sys.argv else None


@ct.kernel
def gather_scatter(source, dest):
    side = ct.arange(128, dtype=ct.int32)
    indices = (side[:, None], side[None, :])
    ct.scatter(
        dest, indices, ct.gather(source, indices, latency=LATENCY), latency=LATENCY
    )


export_to_stdout(gather_scatter, array(ct.float32, 2), array(ct.float32, 2))

# CHECK-LABEL: tile.entry @gather_scatter(
# CHECK-COUNT-2: tile.assume div_by<16>, %{{.*}} : !tile.ptr<f32>
# CHECK: tile.iota : tensor<128xi32>
# CHECK: %[[FROM:.*]] = tile.offset {{.*}} : tensor<128x128x!tile.ptr<f32>>, tensor<128x128xi64>
# CHECK: %[[TILE:.*]], %{{.*}} = tile.load_ptr_tko weak %{{.*}} mask = %{{.*}} padding =
# CHECK-NOT: optimization_hints
# CHECK: tile.store_ptr_tko weak %{{.*}}, %[[TILE]] mask =
# CHECK-NOT: optimization_hints

# LATENCY: tile.load_ptr_tko {{.*}} optimization_hints = {latency = 5{{[^,]*}}} : tensor<128x128x
# LATENCY: tile.store_ptr_tko {{.*}} optimization_hints = {latency = 5{{[^,]*}}} : tensor<128x128x
