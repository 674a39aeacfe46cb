"""TOSA that PyTorch does not give: control flow, quantisation, gathers and scatters."""

import numpy as np

from .front_ends import from_tosa


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def constant(array, element):
    type = "tensor<" + "".join(f"{side}x" for side in array.shape) + element + ">"
    values = f'dense<"0x{array.tobytes().hex()}"> : {type}'
    return f'"tosa.const"() <{{values = {values}}}> : () -> {type}'


def zero(element):
    dtype = {"f32": np.float32, "i8": np.int8, "i32": np.int32}[element]
    return constant(np.zeros(1, dtype), element)


@from_tosa
def recurrent_loop(random):
    state, weights = normal(random, 1, 4, 12), normal(random, 1, 12, 12) / 3
    text = f"""
!h = tensor<1x4x12xf32>
!n = tensor<i32>
func.func @main(%first: !h, %steps: !n) -> !h {{
  %w = {constant(weights, "f32")}
  %zp = {zero("f32")}
  %start = {constant(np.array(0, np.int32), "i32")}
  %one = {constant(np.array(1, np.int32), "i32")}
  %end:2 = "tosa.while_loop"(%start, %first) ({{
  ^bb0(%i: !n, %h: !h):
    %more = tosa.greater %steps, %i : (!n, !n) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }}, {{
  ^bb0(%i: !n, %h: !h):
    %product = tosa.matmul %h, %w, %zp, %zp
        : (!h, tensor<1x12x12xf32>, tensor<1xf32>, tensor<1xf32>) -> !h
    %next = tosa.tanh %product : (!h) -> !h
    %j = tosa.add %i, %one : (!n, !n) -> !n
    tosa.yield %j, %next : !n, !h
  }}) : (!n, !h) -> (!n, !h)
  return %end#1 : !h
}}"""
    result = state
    for _ in range(4):
        result = np.tanh(result @ weights)
    return text, [state, np.array(4, np.int32)], [result]


@from_tosa
def branch(random):
    text = """
!m = tensor<6x10xf32>
func.func @main(%a: !m, %b: !m, %adds: tensor<i1>) -> !m {
  %chosen = "tosa.cond_if"(%adds, %a, %b) ({
  ^bb0(%x: !m, %y: !m):
    %sum = tosa.add %x, %y : (!m, !m) -> !m
    tosa.yield %sum : !m
  }, {
  ^bb0(%x: !m, %y: !m):
    %difference = tosa.sub %x, %y : (!m, !m) -> !m
    tosa.yield %difference : !m
  }) : (tensor<i1>, !m, !m) -> !m
  %result = tosa.abs %chosen : (!m) -> !m
  return %result : !m
}"""
    a, b = normal(random, 6, 10), normal(random, 6, 10)
    return text, [a, b, np.array(False)], [abs(a - b)]


@from_tosa
def quantised_conv(random):
    image = random.integers(-128, 128, (1, 7, 7, 4), np.int8)
    filters = random.integers(-20, 20, (6, 3, 3, 4), np.int8)
    bias = random.integers(-500, 500, 6, np.int32)
    text = f"""
!sums = tensor<1x7x7x6xi32>
!out = tensor<1x7x7x6xi8>
!byte = tensor<1xi8>
func.func @main(%image: tensor<1x7x7x4xi8>) -> !out {{
  %filters = {constant(filters, "i8")}
  %bias = {constant(bias, "i32")}
  %image_zp = {constant(np.array([-3], np.int8), "i8")}
  %zp8 = {zero("i8")}
  %zp32 = {zero("i32")}
  %multiplier = {constant(np.array([1 << 30], np.int32), "i32")}
  %shift = {constant(np.array([36], np.int8), "i8")}
  %sums = tosa.conv2d %image, %filters, %bias, %image_zp, %zp8 {{acc_type = i32,
      pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}}
      : (tensor<1x7x7x4xi8>, tensor<6x3x3x4xi8>, tensor<6xi32>, !byte, !byte) -> !sums
  %out = tosa.rescale %sums, %multiplier, %shift, %zp32, %zp8 {{scale32 = true,
      rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false,
      output_unsigned = false}} : (!sums, tensor<1xi32>, !byte, tensor<1xi32>, !byte) -> !out
  return %out : !out
}}"""
    padded = np.pad(image.astype(np.int64) + 3, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    sums = np.einsum("nyxcij,fijc->nyxf", windows, filters) + bias
    return text, [image], [((sums + 32) >> 6).clip(-128, 127).astype(np.int8)]


@from_tosa
def gather_and_scatter(random):
    text = """
!all = tensor<2x9x5xf32>
!some = tensor<2x3x5xf32>
!places = tensor<2x3xi32>
func.func @main(%values: !all, %from: !places, %to: !places) -> !all {
  %taken = tosa.gather %values, %from : (!all, !places) -> !some
  %result = tosa.scatter %values, %to, %taken : (!all, !places, !some) -> !all
  return %result : !all
}"""
    values = normal(random, 2, 9, 5)
    sources = random.integers(0, 9, (2, 3), np.int32)
    targets = np.array([[8, 0, 3], [2, 5, 4]], np.int32)
    result, batch = values.copy(), np.arange(2)[:, None]
    result[batch, targets] = values[batch, sources]
    return text, [values, sources, targets], [result]


@from_tosa
def dynamic_broadcast(random):
    text = """
!m = tensor<?x?xf32>
func.func @main(%a: !m, %b: !m) -> (!m, tensor<?xi32>) {
  %sum = tosa.add %a, %b : (!m, !m) -> !m
  %best = tosa.argmax %sum {axis = 1 : i32} : (!m) -> tensor<?xi32>
  return %sum, %best : !m, tensor<?xi32>
}"""
    a, b = normal(random, 7, 19), normal(random, 1, 19)
    return text, [a, b], [a + b, (a + b).argmax(1).astype(np.int32)]


@from_tosa
def table_and_tile(random):
    table = random.integers(-128, 128, 256, np.int8)
    text = f"""
!m = tensor<4x9xi8>
func.func @main(%x: !m) -> tensor<8x27xi8> {{
  %table = {constant(table, "i8")}
  %mapped = tosa.table %x, %table : (!m, tensor<256xi8>) -> !m
  %mirrored = tosa.reverse %mapped {{axis = 1 : i32}} : (!m) -> !m
  %times = tosa.const_shape {{values = dense<[2, 3]> : tensor<2xindex>}} : () -> !tosa.shape<2>
  %tiled = tosa.tile %mirrored, %times : (!m, !tosa.shape<2>) -> tensor<8x27xi8>
  return %tiled : tensor<8x27xi8>
}}"""
    x = random.integers(-128, 128, (4, 9), np.int8)
    return text, [x], [np.tile(table[x.astype(int) + 128][:, ::-1], (2, 3))]
