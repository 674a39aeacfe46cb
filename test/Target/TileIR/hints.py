# RUN: %python %s 13.4 | %import --arch=sm_90a | FileCheck %s --check-prefixes=CHECK,SM90
# RUN: %python %s 13.5 | %import --arch=sm_90 | FileCheck %s --check-prefixes=CHECK,SM90
# RUN: %python %s 13.5 | %import --arch=sm_80 | FileCheck %s --check-prefixes=CHECK,SM80

from cuda.tile import _bytecode as bc
from cuda.tile._bytecode.attribute import Dictionary, String
from tileir_writer import write_to_stdout


# Each hint is looked up by itself: under the target, then under "default".
# CHECK-LABEL: @by_target(
# SM90-SAME: {num_cta_in_cga = 2{{[^,]*}}, occupancy = 3{{[^,]*}}}
# SM80-SAME: {num_cta_in_cga = 2{{[^,]*}}, occupancy = 1{{[^,]*}}}
def by_target(module):
    hints = {
        "default": bc.EntryHints(num_cta_in_cga=2, occupancy=1),
        "sm_90": bc.EntryHints(occupancy=3),
        "sm_100": bc.EntryHints(num_worker_warps_per_cta=8),
    }
    with module.kernel("by_target", hints=hints):
        pass


# CHECK-LABEL: @illegal(
# CHECK-NOT: optimization_hints
# CHECK: tile.load_ptr_tko {{.*}} optimization_hints = {latency = 10{{[^,]*}}}
def illegal(module):
    entry = bc.EntryHints(num_cta_in_cga=3, occupancy=0, num_worker_warps_per_cta=64)
    with module.kernel("illegal", "*f32", hints={"default": entry}) as (k, pointer):
        for hint in [
            ("latency", bc.Integer.create_i32(11)),
            ("latency", bc.Integer.create_i32(-1)),
            ("latency", bc.Bool(True)),
            ("latency", String("high")),
            ("allow_tma", bc.Bool(False)),
            ("unheard_of", bc.Bool(True)),
            ("latency", bc.Integer.create_i32(10)),
        ]:
            hints = bc.OptimizationHints([("default", Dictionary([hint]))])
            weak = bc.MemoryOrderingSemantics.WEAK
            k.LoadPtrTko("f32", "token", pointer, None, None, None, weak, None, hints)


write_to_stdout(by_target, illegal)
