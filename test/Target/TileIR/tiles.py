# RUN: %python %s 13.1 | %import | FileCheck %s
# RUN: %python %s 13.2 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2
# RUN: %python %s 13.3 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3
# RUN: %python %s 13.4 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3,SINCE4
# RUN: %python %s 13.5 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3,SINCE4
# RUN: %python %s 13.6 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3,SINCE4,SINCE6

from cuda.tile import _bytecode as bc
from cuda.tile._bytecode import attribute, basic
from tileir_writer import write_to_stdout


class SameElements(attribute.SameElements):
    def encode_tagged(self, strings, data):
        data.extend(attribute.AttributeTag.SameElements.value)
        basic.encode_int_list(self.values, 8, data)


class NegativeInfinityIn65Bits(bc.Float):
    """As cuTile Python 1.6 and earlier write it."""

    def encode_tagged(self, strings, data):
        data.extend([2, self.type_id.type_id])
        basic.encode_varint(self.value_bits << 1, data)


# CHECK-LABEL: @shapes(
def shapes(module):
    with module.kernel("shapes", "i32") as (k, n):
        row = k.Iota("8xi32")  # CHECK-NEXT: tile.iota : tensor<8xi32>
        # CHECK-NEXT: tile.reshape {{.*}} : i32 -> tensor<1x1xi32>
        one = k.Reshape("1x1xi32", n)
        wide = k.Broadcast("2x4xi32", one)  # CHECK-NEXT: %[[WIDE:.*]] = tile.broadcast
        k.Permute("4x2xi32", wide, [1, 0])  # CHECK-NEXT: tile.permute %[[WIDE]] [1, 0]
        k.Cat("2x8xi32", wide, wide, 1)  # CHECK-NEXT: tile.cat {{.*}} dim = 1
        part = k.Extract("2xi32", row, [n])  # CHECK-NEXT: %[[PART:.*]] = tile.extract
        if module.minor >= 3:
            # SINCE3-NEXT: tile.pack {{.*}} -> tensor<32xi8>
            packed = k.Pack("32xi8", row)
            # SINCE3-NEXT: tile.unpack {{.*}} -> tensor<16xf16>
            k.Unpack("16xf16", packed)
        if module.minor >= 4:
            k.Insert("8xi32", part, row, [n])  # SINCE4-NEXT: tile.insert %[[PART]] into


# CHECK-LABEL: @products(
def products(module):
    with module.kernel("products") as (k,):
        floats, acc = (
            k.Constant("32x32xf8E4M3FN", b"\0"),
            k.Constant("32x32xf32", bytes(4)),
        )
        ints, int_acc = k.Constant("32x32xi8", b"\0"), k.Constant("32x32xi32", bytes(4))
        # CHECK: tile.mmaf {{.*[0-9]}} :
        k.MmaF("32x32xf32", floats, floats, acc, False)
        signs = bc.Signedness.Signed, bc.Signedness.Unsigned
        # CHECK-NEXT: tile.mmai {{.*}} signed unsigned saturating :
        k.MmaI("32x32xi32", ints, ints, int_acc, *signs, bc.AccumOverflow.SATURATE)
        if module.minor >= 6:
            # SINCE6-NEXT: tile.mmai {{.*}} signed unsigned :
            k.MmaI("32x32xi32", ints, ints, int_acc, *signs, bc.AccumOverflow.WRAP)
        if module.minor >= 3:
            # SINCE3-NEXT: tile.mmaf {{.*}} fast_acc
            k.MmaF("32x32xf32", floats, floats, acc, True)
            scales = (
                k.Constant("32x1xf8E8M0FNU", b"\x7f"),
                k.Constant("1x32xf8E8M0FNU", b"\x7f"),
            )
            # SINCE3: tile.mmaf_scaled {{.*}} : tensor<32x1xf8E8M0FNU>, tensor<1x32xf8E8M0FNU>)
            k.MmaFScaled("32x32xf32", floats, floats, acc, *scales)


# CHECK-LABEL: @combiners(
def combiners(module):
    with module.kernel("combiners") as (k,):
        x, n = k.Constant("4xf64", bytes(8)), k.Iota("4xi32")
        for kind in bc.Float, NegativeInfinityIn65Bits:
            lowest = kind(0xFFF0 << 48, bc.SimpleType.F64, module.types)
            op = k.Reduce(
                ["f64", "i32"], [x, n], 0, [lowest, bc.Integer.create_i32(-1)]
            )
            with k.block(op, "f64", "f64", "i32", "i32") as (earlier_x, _, _, later_n):
                k.Yield([earlier_x, later_n])
            op.done()
        # CHECK: tile.reduce {{.*}} identities = [0xFFF0000000000000 : f64, -1 : i32]
        # CHECK-NEXT: (%{{.*}}: f64, %[[ACC:.*]]: f64, %[[ELEMENT:.*]]: i32, %{{.*}}: i32)
        # CHECK-NEXT: tile.yield %[[ACC]], %[[ELEMENT]]
        # CHECK: tile.reduce {{.*}} identities = [0xFFF0000000000000 : f64, -1 : i32]

        op = k.Scan(["4xi1"], [k.Constant("4xi1", b"\5")], 0, True, [bc.Bool(False)])
        with k.block(op, "i1", "i1") as pair:
            k.Yield([k.OrI("i1", *pair)])
        op.done()  # CHECK: tile.scan {{.*}} dim = 0 reverse identities = [false]


# CHECK-LABEL: @facts_and_messages(
def facts_and_messages(module):
    with module.kernel("facts_and_messages", "i1") as (k, condition):
        k.GetTileBlockId("i32", "i32", "i32")  # CHECK-NEXT: tile.get_tile_block_id
        # CHECK-NEXT: %{{.*}}, %{{.*}}, %[[Z:.*]] = tile.get_num_tile_blocks
        _, _, z = k.GetNumTileBlocks("i32", "i32", "i32")
        # CHECK-NEXT: bounded<lower = -3>, %[[Z]]
        k.Assume("i32", z, bc.Bounded(-3, None))
        k.Assume("i32", z, bc.Bounded(None, 9))  # CHECK-NEXT: bounded<upper = 9>
        row = k.Iota("8xi32")
        k.Assume("8xi32", row, bc.DivBy(4, 4, 0))  # CHECK: div_by<4, every 4 along 0>
        k.Assume("8xi32", row, SameElements([1]))  # CHECK-NEXT: same_elements<1>
        k.Assert(condition, 'a "b"')  # CHECK-NEXT: tile.assert %{{.*}}, "a \22b\22"
        # In 13.1 a print has no result, and so takes no value number.
        token = k.PrintTko("token" if module.minor >= 2 else None, [row], None, "%d\n")
        # CHECK-NEXT: %[[PRINTED:.*]] = tile.print_tko "%d\0A"
        # CHECK-NEXT: %[[SEVEN:.*]] = arith.constant 7
        k.AbsI("i32", k.i32(7))  # CHECK-NEXT: math.absi %[[SEVEN]]
        if module.minor >= 2:
            # SINCE2-NEXT: "end" token = %[[PRINTED]]
            k.PrintTko("token", [], token, "end")


def never_called(module):
    with module.kernel("never_called", entry=False):
        pass  # CHECK-NOT: never_called


write_to_stdout(shapes, products, combiners, facts_and_messages, never_called)
