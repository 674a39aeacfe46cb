"""Whole functions against NumPy, in forms that the corpus of front ends lacks."""

import math

import numpy as np
import pytest

from .elements import normal, small
from .functions import check, function, launch, list_kernels, partition, type_of
from .linalg import generic


class Views:
    """A random chain of views and cheap ops, with what NumPy makes of it."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        shape = self.random.choice([1, 2, 3, 4, 6, 8], self.random.integers(1, 4))
        self.source = self.array = small(tuple(shape), "i32", seed, 50)
        self.name, self.lines = "%a", []

    def add(self, op, array):
        fresh = f"%v{len(self.lines)}"
        op = op.replace("$x", self.name).replace("$in", type_of(self.array))
        self.lines.append(f"{fresh} = " + op.replace("$out", type_of(array)))
        self.name, self.array = fresh, array

    def empty(self, array):
        self.lines.append(f"%v{len(self.lines)} = tensor.empty() : {type_of(array)}")
        return f"outs(%v{len(self.lines) - 1} : $out)"

    def reshape(self):
        left, shape = self.array.size, []
        for _ in range(self.random.integers(3)):
            divisors = [n for n in range(1, left + 1) if left % n == 0]
            shape.append(int(self.random.choice(divisors)))
            left //= shape[-1]
        shape.append(left)
        name, kind = f"%v{len(self.lines)}", f"tensor<{len(shape)}xi64>"
        self.lines.append(f"{name} = arith.constant dense<{shape}> : {kind}")
        op = f"tensor.reshape $x({name}) : ($in, {kind}) -> $out"
        self.add(op, self.array.reshape(shape))

    def transpose(self):
        order = self.random.permutation(self.array.ndim).tolist()
        turned = self.array.transpose(order)
        outs = self.empty(turned)
        self.add(f"linalg.transpose ins($x : $in) {outs} permutation = {order}", turned)

    def choose_slice(self):
        starts = [int(self.random.integers((n + 1) // 2)) for n in self.array.shape]
        steps = self.random.integers(1, 3, len(starts)).tolist()
        place = tuple(slice(start, None, step) for start, step in zip(starts, steps))
        return place, f"{starts} {list(self.array[place].shape)} {steps}"

    def slice(self):
        place, text = self.choose_slice()
        self.add(f"tensor.extract_slice $x{text} : $in to $out", self.array[place])

    def insert(self):
        whole, name = self.array, self.name
        place, text = self.choose_slice()
        self.add(f"tensor.extract_slice $x{text} : $in to $out", whole[place])
        self.square()
        changed = whole.copy()
        changed[place] = self.array
        self.add(f"tensor.insert_slice $x into {name}{text} : $in into $out", changed)

    def pad(self):
        low, high = self.random.integers(3, size=(2, self.array.ndim)).tolist()
        fill = int(self.random.integers(2))
        indices = ", ".join(f"%i{axis}: index" for axis in range(self.array.ndim))
        body = (
            f"^bb0({indices}):\n%z = arith.constant {fill} : i32\ntensor.yield %z : i32"
        )
        self.add(
            f"tensor.pad $x low{low} high{high} {{\n{body}\n}} : $in to $out",
            np.pad(self.array, list(zip(low, high)), constant_values=fill),
        )

    def concat(self):
        axis = int(self.random.integers(self.array.ndim))
        first = self.name
        before = self.array
        self.square()
        op = f"tensor.concat dim({axis}) {first}, $x : ($in, $in) -> $out"
        self.add(op, np.concatenate([before, self.array], axis))

    def square(self):
        self.add("arith.muli $x, $x : $in", self.array * self.array)

    def centre(self):
        """Takes from each element the maximum along an axis."""
        axis = int(self.random.integers(self.array.ndim))
        whole, name, top = self.array, self.name, np.asarray(self.array.max(axis))
        low = f"%v{len(self.lines)}"
        self.lines.append(f"{low} = arith.constant dense<{-(2**31)}> : {type_of(top)}")
        along = f"dimensions = [{axis}]"
        op = f"linalg.reduce {{ arith.maxsi }} ins($x : $in) outs({low} : $out) {along}"
        self.add(op, top)
        spread = np.broadcast_to(np.expand_dims(top, axis), whole.shape)
        self.add(f"linalg.broadcast ins($x : $in) {self.empty(whole)} {along}", spread)
        self.add(f"arith.subi {name}, $x : $in", whole - spread)

    def write(self, steps):
        kinds = [self.reshape, self.reshape, self.transpose, self.slice, self.insert]
        kinds += [self.pad, self.concat, self.square, self.centre]
        for number in self.random.integers(len(kinds), size=steps):
            (kinds[number] if self.array.size < 2000 else self.slice)()
        body = "\n".join(self.lines)
        body += f"\n%r0 = arith.addi {self.name}, {self.name} : {type_of(self.array)}"
        return function([type_of(self.source)], [type_of(self.array)], body)


@pytest.mark.interp_only
@pytest.mark.parametrize("seed", range(40))
def test_chain_of_views(device, seed):
    views = Views(seed)
    text = views.write(7)
    check(device, text, [views.source], [views.array + views.array])


ARG_MAX_BODIES = {
    "torch": """%wins = arith.cmpf ogt, %in0, %out0 : f32
                %best = arith.maximumf %in0, %out0 : f32""",
    "tosa": """%more = arith.cmpf ugt, %in0, %out0 : f32
               %sane = arith.cmpf ord, %out0, %out0 : f32
               %wins = arith.andi %more, %sane : i1
               %best = arith.select %wins, %in0, %out0 : f32""",
    "last_minimum": """%wins = arith.cmpf ole, %in0, %out0 : f32
                       %best = arith.select %wins, %in0, %out0 : f32""",
    "restarting": """%wins = arith.cmpf ugt, %in0, %out0 : f32
                     %best = arith.select %wins, %in0, %out0 : f32""",
}


def take_step(kind, x, best):
    if kind == "torch":
        return x > best, np.maximum(x, best)
    wins = x <= best if kind == "last_minimum" else ~(x <= best)
    wins &= (kind != "tosa") | ~np.isnan(best)
    return wins, np.where(wins, x, best)


@pytest.mark.parametrize("kind", ARG_MAX_BODIES)
def test_arg_max_treats_ties_and_nans_as_its_body_does(device, kind):
    x = small((24, 70), "f32")
    x[np.random.default_rng(0).random(x.shape) < 0.015] = np.nan
    x[0], x[1], x[2, 0] = -np.inf, np.nan, np.nan
    start = np.resize(np.float32([-np.inf, -np.inf, 0, 3, np.nan, np.inf]), 24)
    best, place = start, np.full(24, -1, np.int32)
    body = f"""{ARG_MAX_BODIES[kind]}
      %j = linalg.index 1 : index
      %here = arith.index_cast %j : index to i32
      %place = arith.select %wins, %here, %out1 : i32
      linalg.yield %best, %place : f32, i32"""
    kinds = [type_of(array) for array in (x, best, place)]
    op = generic(
        "ij->i,i", [f"%a: {kinds[0]}"], [f"%b: {kinds[1]}", f"%c: {kinds[2]}"], body
    )
    arguments = [x, best, place]
    for step, column in enumerate(x.T):
        wins, best = take_step(kind, column, best)
        place = np.where(wins, step, place)
    check(
        device, function(kinds, kinds[1:], f"%r0, %r1 = {op}"), arguments, [best, place]
    )


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [((65536,), [0]), ((50021,), [0]), ((2999, 20), [0]), ((37, 1000), [0, 1])],
    ids=str,
)
def test_long_sum_is_split(device, shape, axes, dynamic):
    x = small(shape, "f32")
    start = np.array(x.max(tuple(axes)))
    source = type_of(x, dynamic).replace("?x?", "?x20" if start.ndim else "?x?")
    body = f"""%r0 = linalg.reduce {{ arith.addf }} ins(%a : {source})
                     outs(%b : {type_of(start)}) dimensions = {axes}"""
    text = function([source, type_of(start)], [type_of(start)], body)
    assert list_kernels(text) == ["reduce", "reduce"]
    check(device, text, [x, start], [x.sum(tuple(axes)) + start])


def test_deep_matmul_is_split(device):
    a, b = small((5, 2048), "f16", 1, 1), small((2048, 24), "f16", 2, 1)
    c = small((5, 24), "f16")
    kinds = [type_of(array) for array in (a, b, c)]
    body = f"%r0 = linalg.matmul ins(%a, %b : {kinds[0]}, {kinds[1]}) outs(%c : {kinds[2]}) -> {kinds[2]}"
    text = function(kinds, kinds[2:], body)
    assert list_kernels(text) == ["matmul", "reduce"]
    check(device, text, [a, b, c], [a.astype(float) @ b + c])


def softmax(scores):
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.parametrize(
    ("visible", "hidden", "dynamic"),
    [
        ((0, 999), "0xFF800000", False),
        ((0, 999), "-1.0e+9", True),
        ((-20, 100), "0xFF800000", False),
        ((3, 999), "-1.0e+9", False),
    ],
    ids=["causal", "finite", "window", "blind_rows"],
)
def test_masked_attention_is_one_kernel(device, visible, hidden, dynamic):
    """A query sees the keys that are from `visible[0]` to `visible[1]` behind it."""
    q, k, v = (normal((280, 16), "f16", seed) for seed in range(3))
    side = "?" if dynamic else 280
    data, square = f"tensor<{side}x16xf16>", f"tensor<{side}x{side}xf32>"
    half = square.replace("f32", "f16")
    near, far = visible
    window = f"""%limit = arith.constant {far} : index
      %early = arith.cmpi sle, %behind, %limit : index
      %shows = arith.andi %late, %early : i1"""
    mask = f"""
      %i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %behind = arith.subi %i, %j : index
      %near = arith.constant {near} : index
      {"%shows" if far == 999 else "%late"} = arith.cmpi sge, %behind, %near : index
      {window * (far != 999)}
      %hidden = arith.constant {hidden} : f32
      %score = arith.select %shows, %in0, %hidden : f32
      linalg.yield %score : f32"""
    maps = ", ".join(
        f"affine_map<(m, n, k) -> ({x})>" for x in ("m, k", "n, k", "m, n")
    )
    body = f"""
      %c0 = arith.constant 0 : index
      %n = tensor.dim %a, %c0 : {data}
      %zero = arith.constant 0.0 : f32
      %zeros = tensor.splat %zero{"[%n, %n]" * dynamic} : {square}
      %s = linalg.matmul indexing_maps = [{maps}] ins(%a, %b : {data}, {data})
             outs(%zeros : {square}) -> {square}
      %m = {generic("ij->ij", [f"%s: {square}"], [f"%s: {square}"], mask)}
      %p = linalg.softmax dimension(1) ins(%m : {square}) outs(%m : {square}) -> {square}
      %h = arith.truncf %p : {square} to {half}
      %r0 = linalg.matmul ins(%h, %c : {half}, {data}) outs(%a : {data}) -> {data}"""
    text = function([data] * 3, [data], body)
    assert list_kernels(text) == ["attention"]
    behind = np.subtract.outer(np.arange(280), np.arange(280))
    scores = np.where((behind >= near) & (behind <= far), q.astype(float) @ k.T, -1e9)
    check(device, text, [q, k, v], [softmax(scores) @ v + q], bound=1e-2)


@pytest.mark.parametrize("element", ["f16", "f32"])
def test_attention_of_torch_mlir(device, element):
    q, k, v = (normal((2, n, 16), element, n) for n in (40, 50, 50))
    shows = np.random.default_rng(0).random((2, 40, 50)) < 0.5
    shows[0, 3] = False
    kinds = [type_of(array) for array in (q, k, v, shows)]
    body = f"%r0 = tm_tensor.attention ins(%a, %b, %c, %d : {', '.join(kinds)}) outs(%a : {kinds[0]}) -> {kinds[0]}"
    text = function(kinds, kinds[:1], body)
    assert list_kernels(text) == ["attention"]
    wanted = softmax(np.where(shows, q.astype(float) @ k.swapaxes(1, 2) / 4, -1e9)) @ v
    wanted[0, 3] = 0
    check(device, text, [q, k, v, shows], [wanted], 4e-3 if element == "f16" else 1e-5)


@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_scan(device, dynamic):
    x = small((3, 150), "f32")
    whole, last = type_of(x, dynamic), type_of(x[:, 0], dynamic)
    body = f"""
      %r0, %r1 = tm_tensor.scan dimension(1) inclusive(true) ins(%a : {whole})
          outs(%a, %b : {whole}, {last}) {{
      ^bb0(%x: f32, %y: f32):
        %sum = arith.addf %x, %y : f32
        tm_tensor.yield %sum : f32
      }} -> {whole}, {last}"""
    text = function([whole, last], [whole, last], body)
    check(device, text, [x, x[:, 0].copy()], [x.cumsum(1), x.sum(1)])


@pytest.mark.parametrize("op", ["addf", "mulf", None])
def test_scatter_leaves_its_argument_alone(device, op):
    table, updates = small((9, 40), "f32"), small((6, 1, 40), "f32", 1)
    rows = np.int64([[4], [0], [8], [2], [4 if op else 5], [7]])
    kinds = [type_of(array) for array in (updates, rows, table)]
    body = f"""
      %r0 = tm_tensor.scatter {{dimension_map = array<i64: 0>}} unique_indices(false)
          ins(%a, %b : {kinds[0]}, {kinds[1]}) outs(%c : {kinds[2]}) {{
      ^bb0(%new: f32, %old: f32):
        %both = arith.{op or "addf"} %new, %old : f32
        tm_tensor.yield {"%both" if op else "%new"} : f32
      }} -> {kinds[2]}
      %r1 = arith.subf %r0, %c : {kinds[2]}"""
    wanted = table.copy()
    for (row,), (new,) in zip(rows, updates):
        wanted[row] = {"addf": wanted[row] + new, "mulf": wanted[row] * new}.get(
            op, new
        )
    text = function(kinds, [kinds[2]] * 2, body)
    check(device, text, [updates, rows, table], [wanted, wanted - table])


def test_sort_is_stable(device):
    x = small((3, 45), "f32")
    x[1, 7], x[1, 9] = np.nan, np.inf
    places = np.tile(np.arange(45), (3, 1))
    kinds = [type_of(x), type_of(places)]
    body = f"""
      %r0, %r1 = tm_tensor.sort dimension(1) outs(%a, %b : {", ".join(kinds)}) {{
      ^bb0(%x: f32, %y: f32, %i: i64, %j: i64):
        %first = arith.cmpf ole, %x, %y : f32
        tm_tensor.yield %first : i1
      }} -> {", ".join(kinds)}"""
    results = [np.sort(x), np.argsort(x, kind="stable")]
    check(device, function(kinds, kinds, body), [x, places], results)


def test_result_with_overlapping_windows(device):
    """A transposed convolution, written as a scatter."""
    x, w, y = small(20, "f32"), small(3, "f32", 1), small(41, "f32", 2)
    kinds = [type_of(array) for array in (x, w, y)]
    maps = ", ".join(f"affine_map<(i, k) -> ({x})>" for x in ("i", "k", "2 * i + k"))
    body = f"""
      %r0 = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["reduction", "reduction"]}}
          ins(%a, %b : {kinds[0]}, {kinds[1]}) outs(%c : {kinds[2]}) {{
      ^bb0(%x: f32, %w: f32, %y: f32):
        %product = arith.mulf %x, %w : f32
        %sum = arith.addf %y, %product : f32
        linalg.yield %sum : f32
      }} -> {kinds[2]}"""
    spread = np.zeros(39)
    spread[::2] = x
    check(
        device,
        function(kinds, kinds[2:], body),
        [x, w, y],
        [np.convolve(spread, w) + y],
    )


def test_control_flow_in_a_body(device):
    """Only the branch that is taken may divide, or assert."""
    x = small(50, "i32")
    body = """
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %divides = arith.cmpi ne, %in0, %zero : i32
      %y = scf.if %divides -> i32 {
        cf.assert %divides, "the branch is not taken"
        %sum = scf.for %i = %one to %b step %one iter_args(%s = %zero) -> i32 : i32 {
          %part = arith.divsi %i, %in0 : i32
          %next = arith.addi %s, %part : i32
          scf.yield %next : i32
        }
        scf.yield %sum : i32
      } else {
        scf.yield %b : i32
      }
      linalg.yield %y : i32"""
    kind = type_of(x)
    op = generic("i->i", [f"%a: {kind}"], [f"%a: {kind}"], body)
    wanted = [sum(int(i / n) for i in range(1, 9)) if n else 9 for n in x]
    check(device, function([kind, "i32"], [kind], f"%r0 = {op}"), [x, 9], [wanted])


def test_a_kernel_computes_what_the_host_cannot(device):
    x = np.float16([9, 3])
    body = """
      %c0 = arith.constant 0 : index
      %square = tensor.extract %a[%c0] : tensor<2xf16>
      %root = math.sqrt %square : f16
      %count = arith.fptosi %root : f16 to i32
      %size = arith.index_cast %count : i32 to index
      %r0 = tensor.generate %size {
      ^bb0(%i: index):
        %twice = affine.apply affine_map<(i) -> (2 * i + 1)>(%i)
        tensor.yield %twice : index
      } : tensor<?xindex>"""
    check(device, function([type_of(x)], ["tensor<?xindex>"], body), [x], [[1, 3, 5]])


def test_pack_unpack_gather_and_bitcast(device):
    x, rows = small((10, 7), "f32"), np.int32([[3], [9], [0]])
    tiles = "inner_dims_pos = [0, 1] inner_tiles = [4, 2]"
    kinds = ["tensor<3x4x4x2xf32>", "tensor<3x7xi32>"]
    body = f"""
      %one = arith.constant 1.0 : f32
      %room = tensor.empty() : {kinds[0]}
      %r0 = linalg.pack %a padding_value(%one : f32) {tiles} into %room : tensor<10x7xf32> -> {kinds[0]}
      %twice = arith.addf %r0, %r0 : {kinds[0]}
      %back = linalg.unpack %twice {tiles} into %a : {kinds[0]} -> tensor<10x7xf32>
      %some = tensor.gather %back[%b] gather_dims([0]) : (tensor<10x7xf32>, tensor<3x1xi32>) -> tensor<3x7xf32>
      %r1 = tensor.bitcast %some : tensor<3x7xf32> to {kinds[1]}"""
    packed = (
        np.pad(x, [(0, 2), (0, 1)], constant_values=1)
        .reshape(3, 4, 4, 2)
        .swapaxes(1, 2)
    )
    text = function([type_of(x), type_of(rows)], kinds, body)
    check(device, text, [x, rows], [packed, (2 * x)[rows[:, 0]].view(np.int32)])


def test_memrefs_are_transposed_and_swapped_in_place(device):
    kind, row = "memref<40x40xf32>", "memref<40xf32, strided<[1], offset: 80>>"
    text = f"""
    func.func @f(%a: {kind}, %b: {kind}) {{
      %old = memref.alloc() : {kind}
      memref.copy %a, %old : {kind} to {kind}
      linalg.transpose ins(%b : {kind}) outs(%a : {kind}) permutation = [1, 0]
      linalg.add ins(%old, %a : {kind}, {kind}) outs(%b : {kind})
      %third = memref.subview %b[2, 0] [1, 40] [1, 1] : {kind} to {row}
      linalg.negf ins(%third : {row}) outs(%third : {row})
      return
    }}"""
    a, b = small((40, 40), "f32"), small((40, 40), "f32", 1)
    check(device, text, [a, b], [])
    total = a + b.T
    total[2] *= -1
    for number, wanted in enumerate([b.T, total]):
        np.testing.assert_array_equal(
            np.load(device.folder / f"arg{number}.npy"), wanted
        )


def test_loop_updates_in_place_but_not_its_argument(device):
    x = small((6, 33), "f32")
    kind = type_of(x)
    body = f"""
      %c1 = arith.constant 1 : index
      %last = scf.for %i = %c1 to %b step %c1 iter_args(%t = %a) -> {kind} {{
        %before = arith.subi %i, %c1 : index
        %row = tensor.extract_slice %a[%before, 0] [1, 33] [1, 1] : {kind} to tensor<33xf32>
        %next = tensor.insert_slice %row into %t[%i, 0] [1, 33] [1, 1] : tensor<33xf32> into {kind}
        scf.yield %next : {kind}
      }}
      %r0 = arith.addf %last, %a : {kind}"""
    text = function([kind, "index"], [kind], body)
    check(device, text, [x, 6], [x + np.concatenate([x[:1], x[:-1]])])
    process = launch(device, text, [x, 7])
    assert process.returncode == 1
    assert "the slice must lie inside its tensor" in process.stderr


@pytest.mark.parametrize(("channels", "batch"), [(3, 2), (20, 2), (32, "?")])
def test_strided_dilated_convolution_on_tensor_cores(device, channels, batch):
    x, w = small((2, channels, 13, 11), "f16"), small((24, channels, 3, 2), "f16", 1)
    y = small((2, 24, 7, 11), "f32", 2)
    kinds = [type_of(x).replace("<2", f"<{batch}"), type_of(w)]
    kinds.append(type_of(y).replace("<2", f"<{batch}"))
    padded = f"tensor<{batch}x{channels}x15x13xf16>"
    body = f"""
      %zero = arith.constant 0.0 : f16
      %wide = tensor.pad %a low[0, 0, 1, 1] high[0, 0, 1, 1] {{
      ^bb0(%n: index, %k: index, %h: index, %w: index):
        tensor.yield %zero : f16
      }} : {kinds[0]} to {padded}
      %r0 = linalg.conv_2d_nchw_fchw {{strides = dense<[2, 1]> : vector<2xi64>,
                                       dilations = dense<[1, 2]> : vector<2xi64>}}
          ins(%wide, %b : {padded}, {kinds[1]}) outs(%c : {kinds[2]}) -> {kinds[2]}"""
    wide = np.pad(x.astype(float), [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(wide, (3, 3), (2, 3))
    wanted = np.einsum("nchwij,fcij->nfhw", windows[:, :, ::2, :, :, ::2], w) + y
    check(device, function(kinds, kinds[2:], body), [x, w, y], [wanted])


@pytest.mark.every_target
@pytest.mark.parametrize(
    "shape", [(200, 136, 192), (130, 133, 70), (0, 8, 8), (8, 8, 0)], ids=str
)
def test_dynamic_matmul_with_a_residual(device, shape):
    m, n, k = shape
    a, b, c = small((m, k), "f16", 1), small((k, n), "f16", 2), small((m, n), "f16", 3)
    kind = "tensor<?x?xf16>"
    body = (
        f"%r0 = linalg.matmul ins(%a, %b : {kind}, {kind}) outs(%c : {kind}) -> {kind}"
    )
    check(
        device, function([kind] * 3, [kind], body), [a, b, c], [a.astype(float) @ b + c]
    )


def test_approximate_functions_are_within_the_last_place(device):
    x = np.linspace(-9, 9, 1500).astype(np.float16)
    kind = type_of(x)
    body = f"%r0 = math.erf %a : {kind}\n%r1 = math.tanh %a : {kind}"
    wanted = [[math.erf(value) for value in x], np.tanh(x.astype(float))]
    check(device, function([kind], [kind] * 2, body), [x], wanted, bound=2**-10)


def test_a_quotient_that_is_rounded_down_stays_exact(device):
    y = np.arange(1, 700, dtype=np.float32)
    kind, half = type_of(y), "tensor<699xf16>"
    body = f"""
      %quotient = arith.divf %a, %b : {kind}
      %whole = math.floor %quotient : {kind}
      %r0 = arith.truncf %whole : {kind} to {half}"""
    text = function([kind, kind], [half], body)
    check(device, text, [3 * y, y], [np.full(699, 3)])


@pytest.mark.parametrize("element", ["i1", "f32"])
@pytest.mark.parametrize("flaw", [False, True], ids=["triangle", "near_miss"])
def test_a_constant_triangle_needs_no_memory(device, element, flaw):
    mask = np.tri(20, 17, -2, dtype=int)
    mask[19, 16] -= flaw
    x = small(mask.shape, "f32")
    kind, flags = type_of(x), "tensor<20x17xi1>"
    body = f"""
      %zeros = arith.constant dense<0.0> : {kind}
      %mask = arith.constant dense<{(mask * 1.0).tolist()}> : {kind}
      %shows = arith.cmpf one, %mask, %zeros : {kind}"""
    if element == "i1":
        body = f"""
      %zeros = arith.constant dense<0.0> : {kind}
      %shows = arith.constant dense<{mask.tolist()}> : {flags}"""
    text = function(
        [kind],
        [kind],
        f"{body}\n%r0 = arith.select %shows, %a, %zeros : {flags}, {kind}",
    )
    assert ("memref.global" in partition(text)) == flaw
    check(device, text, [x], [x * mask])
