// The consumer's own work may overlap the producer; only `partial` must wait for it.
!ptr = !tile.ptr<f32>
!array = !tile.tensor_view<128xf32, strides=[1]>
!view = !tile.partition_view<128, !array>
!values = tensor<128xf32>

func.func private @whole(%base: !ptr) -> !view {
  %array = tile.make_tensor_view %base : !array
  %view = tile.make_partition_view %array : !view
  return %view : !view
}

func.func private @load_and_count(%base: !ptr, %steps: i32) -> !values {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1.0> : !values
  %view = func.call @whole(%base) : (!ptr) -> !view
  %start, %loaded = tile.load_view_tko weak %view[%zero] : !view[i32] -> !values
  %end = scf.for %step = %zero to %steps step %one iter_args(%sum = %start) -> !values : i32 {
    %next = arith.addf %sum, %ones : !values
    scf.yield %next : !values
  }
  return %end : !values
}

tile.entry @producer(%a: !ptr, %partial: !ptr, %steps: i32) {
  %zero = arith.constant 0 : i32
  %released = tile.gdc_launch_dependents_tko
  %counted = func.call @load_and_count(%a, %steps) : (!ptr, i32) -> !values
  %view = func.call @whole(%partial) : (!ptr) -> !view
  %stored = tile.store_view_tko weak %counted, %view[%zero] token = %released : !values, !view[i32]
  tile.return
}

tile.entry @consumer(%b: !ptr, %partial: !ptr, %out: !ptr, %steps: i32) {
  %zero = arith.constant 0 : i32
  %counted = func.call @load_and_count(%b, %steps) : (!ptr, i32) -> !values
  %ready = tile.gdc_wait_tko
  %partial_view = func.call @whole(%partial) : (!ptr) -> !view
  %produced, %loaded = tile.load_view_tko weak %partial_view[%zero] token = %ready : !view[i32] -> !values
  %sum = arith.addf %counted, %produced : !values
  %out_view = func.call @whole(%out) : (!ptr) -> !view
  %stored = tile.store_view_tko weak %sum, %out_view[%zero] token = %loaded : !values, !view[i32]
  tile.return
}
