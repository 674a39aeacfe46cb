# RUN: %python %s 13.1 | %import | FileCheck %s
# RUN: %python %s 13.2 | %import | FileCheck %s
# RUN: %python %s 13.3 | %import | FileCheck %s --check-prefixes=CHECK,SINCE3
# RUN: %python %s 13.4 | %import | FileCheck %s --check-prefixes=CHECK,SINCE3,SINCE4
# RUN: %python %s 13.5 | %import | FileCheck %s --check-prefixes=CHECK,SINCE3,SINCE4,SINCE5

from cuda.tile import _bytecode as bc
from tileir_writer import DYNAMIC, write_to_stdout

Order, Scope, Mode = bc.MemoryOrderingSemantics, bc.MemoryScope, bc.AtomicRMWMode
WEAK = Order.WEAK, None, None


def variables(module):
    define = module.writer.global_section.define_global
    # CHECK: tile.global @table = dense<[1, 2]> : tensor<2xi8> {alignment = 16
    define("table", module.type("2xi8"), b"\1\2", alignment=16)
    if module.minor >= 3:
        # SINCE3: tile.global "private" constant @zeros = dense<0> : tensor<8xi32>{{$}}
        define(
            "zeros",
            module.type("8xi32"),
            bytes(4),
            0,
            True,
            bc.SymbolVisibility.Private,
        )
    with module.kernel("variables") as (k,):  # CHECK-LABEL: @variables(
        # CHECK-NEXT: tile.get_global @table : !tile.ptr<i8>
        k.GetGlobal("*i8", "table")
        if module.minor >= 3:
            # SINCE3-NEXT: tile.alloca 64 alignment = 16 global
            k.Alloca("*f32", 64, 16, True)


# CHECK-LABEL: @pointers(
# CHECK-SAME: %[[P:.*]]: !tile.ptr<i32>, %[[M:.*]]: i1, %[[A:.*]]: i32, %[[B:.*]]: i32)
def pointers(module):
    with module.kernel("pointers", "*i32", "i1", "i32", "i32") as (k, p, mask, a, b):
        t = k.MakeToken("token")  # CHECK-NEXT: %[[T:.*]] = tile.make_token
        k.Offset("*i32", p, a)  # CHECK-NEXT: tile.offset %[[P]], %[[A]]
        # CHECK-NEXT: %[[LOADED:[^ ]*]] = tile.load_ptr_tko weak %[[P]] :
        _, loaded = k.LoadPtrTko("i32", "token", p, None, None, None, *WEAK)
        # CHECK-NEXT: tile.join_tokens %[[T]], %[[LOADED]]
        k.JoinTokens("token", [t, loaded])
        # CHECK-NEXT: acquire device %[[P]] mask = %[[M]] padding = %[[A]] token = %[[T]] :
        k.LoadPtrTko("i32", "token", p, mask, a, t, Order.ACQUIRE, Scope.DEVICE, None)
        # CHECK-NEXT: tile.store_ptr_tko release sys %[[P]], %[[A]] token = %[[T]] :
        k.StorePtrTko("token", p, a, None, t, Order.RELEASE, Scope.SYS, None)
        # CHECK-NEXT: tile.atomic_cas_tko acq_rel tl_blk %[[P]], %[[A]], %[[B]] mask = %[[M]] :
        k.AtomicCASTko("i32", "token", p, a, b, mask, None, Order.ACQ_REL, Scope.TL_BLK)
        # CHECK-NEXT: tile.atomic_rmw_tko relaxed device umin %[[P]], %[[A]] token = %[[T]] :
        k.AtomicRMWTko(
            "i32", "token", p, a, None, t, Order.RELAXED, Scope.DEVICE, Mode.UMIN
        )
        if module.minor >= 4:
            # SINCE4-NEXT: memory_fence_alias_tko token = %[[T]]
            k.MemoryFenceAliasTko("token", t)
            k.GdcWaitTko("token", None)  # SINCE4-NEXT: tile.gdc_wait_tko{{$}}
            # SINCE4-NEXT: dependents_tko token = %[[T]]
            k.GdcLaunchDependentsTko("token", t)


# CHECK-LABEL: @views(
# CHECK-SAME: %[[P:.*]]: !tile.ptr<f32>, %[[I:.*]]: i32, %[[J:.*]]: i32)
def views(module):
    types, nan, none = module.types, bc.PaddingValue.Nan, bc.PaddingValue.Missing
    kind = {4: bc.PtrAttr.Default, 5: bc.PtrAttr.Unicast}.get(
        module.minor, bc.PtrAttr.Missing
    )
    matrix = types.tensor_view(types.F32, [DYNAMIC, 64], [DYNAMIC, 1], kind)
    pointer = types.tile(types.pointer(types.F32, kind), [])
    checked = [False, False]
    with module.kernel("views", pointer, "i32", "i32") as (k, p, i, j):
        # CHECK-NEXT: tile.make_tensor_view %[[P]] shape(%[[I]] : i32) strides(%[[J]] : i32)
        # CHECK-SAME: !tile.tensor_view<?x64xf32, strides=[?, 1]>
        array = k.MakeTensorView(matrix, p, [i], [j])
        # CHECK-NEXT: get_tensor_shape {{.*}} -> i64, i64
        k.GetTensorShape(["i64", "i64"], array)
        # CHECK-NEXT: %[[V:.*]] = tile.make_partition_view {{.*}}<4x8,
        # CHECK-SAME: dim_map=[1, 0], padding=nan>
        view = k.MakePartitionView(
            types.partition_view([4, 8], matrix, [1, 0], nan), array
        )
        # CHECK-NEXT: get_index_space_shape %[[V]]
        k.GetIndexSpaceShape(["i32", "i32"], view)
        # CHECK-NEXT: %[[X:.*]], %[[T:.*]] = tile.load_view_tko weak %[[V]][%[[I]], %[[J]]] :
        x, t = k.LoadViewTko("4x8xf32", "token", view, [i, j], None, *WEAK, checked)
        # CHECK-NEXT: store_view_tko relaxed sys %[[X]], %[[V]][%[[J]], %[[I]]] token = %[[T]] :
        k.StoreViewTko(
            "token", x, view, [j, i], t, Order.RELAXED, Scope.SYS, None, checked
        )
        if module.minor < 3:
            return
        # SINCE3-NEXT: %[[S:.*]] = tile.make_strided_view {{.*}}, steps=[2, 16]>
        strided = k.MakeStridedView(
            types.strided_view([4, 8], [2, 16], matrix, [0, 1], none), array
        )
        add = Order.RELAXED, Scope.DEVICE, Mode.ADDF
        # SINCE3-NEXT: atomic_red_view_tko relaxed device addf %[[X]], %[[S]][%[[I]], %[[J]]] token
        k.AtomicRedViewTko("token", strided, [i, j], x, t, *add, checked)
        # SINCE3-NEXT: tile.make_gather_scatter_view {{.*}}, sparse_dim=1, padding=nan>
        sparse = k.MakeGatherScatterView(
            types.gather_scatter_view([4, 8], matrix, 1, nan), array
        )
        # SINCE3: tile.load_view_tko {{.*}}[i32, tensor<8xi32>]
        k.LoadViewTko(
            "4x8xf32", "token", sparse, [i, k.Iota("8xi32")], None, *WEAK, checked
        )
        if module.minor >= 4:
            # SINCE4-NEXT: tile.load_view_tko {{.*}} inbounds [true, false]
            k.LoadViewTko("4x8xf32", "token", view, [i, j], None, *WEAK, [True, False])
        if module.minor >= 5:
            # SINCE5-NEXT: tile.atomic_red_view_tko {{.*}} inbounds [false, true]
            k.AtomicRedViewTko("token", strided, [i, j], x, None, *add, [False, True])


write_to_stdout(variables, pointers, views)
