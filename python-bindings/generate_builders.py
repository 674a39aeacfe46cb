"""Writes the Python builders of one dialect from its ODS records.

usage: generate_builders.py DIALECT RECORDS.json OUTPUT.py

The records are the output of `llvm-tblgen --dump-json`.
"""

import inspect
import json
import keyword
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]

# Tile compiles none of these.
LEFT_OUT = {
    *("scf.forall", "scf.forall.in_parallel", "scf.parallel"),
    *("scf.reduce", "scf.reduce.return"),
    *("func.call_indirect", "func.constant"),
}
HANDWRITTEN = {
    *("arith.constant", "tile.global", "tile.make_tensor_view"),
    *(
        "tile.make_partition_view",
        "tile.make_strided_view",
        "tile.make_gather_scatter_view",
    ),
}
TAKES_SHAPE = {"tile.broadcast", "tile.reshape", "tile.extract"}
WEAK_BY_DEFAULT = re.compile(r"tile\.(load|store)_")

# The types of the results that ODS says nothing of. `blocks` are the op's own.
RESULTS = {
    **dict.fromkeys(TAKES_SHAPE, "[_infer.reshaped(source, shape)]"),
    "tile.load_view_tko": "[_infer.reshaped(view, view.type.shape), types.token]",
    "tile.get_tensor_shape": "[index_type] * len(view.type.shape)",
    "tile.get_index_space_shape": "[index_type] * len(view.type.shape)",
    "tile.permute": "[_infer.permuted(source, permutation)]",
    "tile.cat": "[_infer.joined(lhs, dim)]",
    "tile.reduce": "[_infer.reduced(each, dim) for each in inputs]",
    "tile.scan": "_infer.types_of(inputs)",
    "arith.addui_extended": "[lhs.type, lhs.type.with_element_type(types.i1)]",
    "scf.for": "_infer.types_of(init_args)",
    "scf.execute_region": "_infer.yielded(blocks[0])",
    "scf.index_switch": "_infer.yielded(blocks[0])",
    "scf.if": "_infer.yielded(blocks[0])",
    "scf.while": "_infer.yielded(blocks[0])[1:]",
}
# The functions of `TypesMatchWith`, by a word of their C++.
TRANSFORMERS = {
    "getI1SameShape": "{}.type.with_element_type(types.i1)",
    "getPointeeTile": "_infer.pointee_tile({})",
    "getMaskType": "{}.type.with_element_type(types.i1)",
}
BUILDABLE = {
    "I1": "types.i1",
    "I32": "types.i32",
    "Index": "types.index",
    "Tile_TokenType": "types.token",
}
# The terminator that may be left out, and the arguments of the block after `blocks`.
REGIONS = {
    "tile.entry": ("tile.return", "parameters"),
    "tile.reduce": ("tile.yield", "_infer.combiner_arguments(inputs)"),
    "tile.scan": ("tile.yield", "_infer.combiner_arguments(inputs)"),
    "func.func": ("func.return", "parameters"),
    "scf.for": ("scf.yield", "_infer.types_of([lower_bound, *init_args])"),
    "scf.execute_region": ("scf.yield", "[]"),
    "scf.index_switch": ("scf.yield", "[]"),
    "scf.if": ("scf.yield", "[]"),
    "scf.while": (
        "scf.yield",
        "_infer.yielded(blocks[0])[1:] if blocks else _infer.types_of(inits)",
    ),
}
# The annotation and the conversion of attributes, by their ODS class or name.
ATTRIBUTES = {
    "StringBasedAttr": ("str", "{}"),
    "I64Attr": ("int", "{}"),
    "FlatSymbolRefAttr": ("str", "_convert.symbol({})"),
    "DenseBoolArrayAttr": ("Sequence[bool]", '_convert.dense_array("i1", {})'),
    "DenseI32ArrayAttr": ("Sequence[int]", '_convert.dense_array("i32", {})'),
    "DenseI64ArrayAttr": ("Sequence[int]", '_convert.dense_array("i64", {})'),
    "DictionaryAttr": ("Mapping[str, AttributeLike]", "{}"),
}

HEADER = '''\
"""Builders for the ops of the `{dialect}` dialect. Generated from ODS."""

from collections.abc import Mapping, Sequence
from typing import Literal

from .. import types
from .._diagnostics import Location
from ..attributes import AttributeLike
from ..ir import Operand, Operation, RegionBuilder, Value, create
from ..types import Type
from . import _convert, _handwritten, _infer
'''


def to_identifier(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return words + "_" if keyword.iskeyword(words) else words


def is_a(record: Record, name: str) -> bool:
    return bool(name == record["!name"] or name in record["!superclasses"])


class Records:
    def __init__(self, path: Path) -> None:
        self.all: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))

    def get(self, reference: Record) -> Record:
        """Sees through the `Arg` and `Res` that add effects to a constraint."""
        record: Record = self.all[reference["def"]]
        return self.get(record["constraint"]) if is_a(record, "OpVariable") else record

    def get_items(self, dag: Record) -> list[tuple[str, Record]]:
        return [(name or "", self.get(reference)) for reference, name in dag["args"]]

    def get_traits(self, holder: Record) -> Iterator[Record]:
        for trait in map(self.get, holder["traits"]):
            yield from self.get_traits(trait) if is_a(trait, "TraitList") else [trait]

    def get_ops(self, dialect: str) -> Iterator[Record]:
        for name in self.all["!instanceof"]["Op"]:
            if self.get(self.all[name]["opDialect"])["name"] == dialect:
                yield self.all[name]


@dataclass
class Parameter:
    name: str
    annotation: str
    default: str | None = None
    # A list, which may be left out if nothing that is required follows it.
    is_list: bool = False

    def __str__(self) -> str:
        default = "" if self.default is None else f" = {self.default}"
        return f"{self.name}: {self.annotation}{default}"


class Builder:
    """The function for one op."""

    def __init__(
        self, records: Records, name: str, op: Record, enums: dict[str, str]
    ) -> None:
        self.records = records
        self.name = name
        self.op = op
        # The module's definitions for each enum, shared by its builders.
        self.enums = enums
        self.traits = list(records.get_traits(op))
        self.results = records.get_items(op["results"])
        self.positional: list[Parameter] = []
        self.keywords: list[Parameter] = []
        self.attributes: dict[str, str] = {}
        # An expression for the list of values of each operand.
        self.operands: list[str] = []
        # The operands that are one value each, by their constraint.
        self.singles: dict[str, list[str]] = {}
        self.statements: list[str] = []
        for key, record in records.get_items(op["arguments"]):
            add = self.add_attribute if is_a(record, "Attr") else self.add_operand
            add(key, record)
        if self.has_trait("AttrSizedOperandSegments"):
            sizes = (
                "1" if each[0] == "[" else f"len({each})" for each in self.operands
            )
            self.attributes["operandSegmentSizes"] = (
                f'_convert.dense_array("i32", [{", ".join(sizes)}])'
            )
        self.result_types = self.add_results()

    def has_trait(self, name: str) -> bool:
        return any(is_a(trait, name) for trait in self.traits)

    def find_type(self, key: str) -> str | None:
        """An expression for the type of an operand or a result, if a trait gives it."""
        singles = [name for names in self.singles.values() for name in names]
        if self.has_trait("SameOperandsAndResultType"):
            return f"{singles[0]}.type"
        for trait in self.traits:
            if is_a(trait, "AllTypesMatch") and key in trait["values"]:
                for name in map(to_identifier, trait["values"]):
                    if name in singles:
                        return f"{name}.type"
            if is_a(trait, "TypesMatchWith") and trait["rhs"] == key:
                for word, expression in TRANSFORMERS.items():
                    if word in trait["transformer"]:
                        return expression.format(to_identifier(trait["lhs"]))
        return None

    def add_operand(self, key: str, constraint: Record) -> None:
        name = to_identifier(key)
        if is_a(constraint, "Variadic"):
            self.positional.append(
                Parameter(name, "Operand | Sequence[Operand]", is_list=True)
            )
            self.statements.append(f"{name} = _convert.several({name})")
            self.operands.append(name)
        elif is_a(constraint, "Optional"):
            self.keywords.append(Parameter(name, "Operand | None", "None"))
            self.statements.append(
                f"{name}_list = _convert.optional({name}, {self.find_type(key)})"
            )
            self.operands.append(f"{name}_list")
        else:
            self.positional.append(Parameter(name, "Operand"))
            self.singles.setdefault(constraint["!name"], []).append(name)
            self.operands.append(f"[{name}]")

    def describe_enum(self, name: str, attribute: Record) -> tuple[str, str]:
        is_dialect_attribute = is_a(attribute, "EnumAttr")
        enum = (
            self.records.get(attribute["enum"]) if is_dialect_attribute else attribute
        )
        cases = [self.records.get(case) for case in enum["enumerants"]]
        alias = enum["className"]
        self.enums[alias] = f"{alias} = Literal{[case['str'] for case in cases]}"
        if is_dialect_attribute:
            dialect = self.records.get(attribute["dialect"])["name"]
            return (
                f"{alias} | Sequence[{alias}]",
                f'_convert.flags("{dialect}.{attribute["mnemonic"]}", {name})',
            )
        texts = {
            case["str"]: f"{case['value']} : i{enum['bitwidth']}" for case in cases
        }
        self.enums[alias] += f"\n_{alias} = {texts}"
        return alias, f'_convert.choice("{name}", _{alias}, {name})'

    def describe_attribute(self, name: str, attribute: Record) -> tuple[str, str]:
        """The parameter's annotation, and an expression for the attribute."""
        if name == "identities":
            return "float | Sequence[float]", "_convert.identities(inputs, identities)"
        if is_a(attribute, "EnumAttr") or is_a(attribute, "EnumAttrInfo"):
            return self.describe_enum(name, attribute)
        for kind, (annotation, conversion) in ATTRIBUTES.items():
            if is_a(attribute, kind):
                return annotation, conversion.format(name)
        if attribute["baseAttr"]:
            return self.describe_attribute(
                name, self.records.get(attribute["baseAttr"])
            )
        return "AttributeLike", name

    def add_attribute(self, key: str, attribute: Record) -> None:
        name = to_identifier(key)
        if key == "function_type":
            lists = ["parameters"] + ["result_types"] * (self.name == "func.func")
            self.positional += [
                Parameter(each, "Sequence[Type]", is_list=True) for each in lists
            ]
            self.attributes[key] = f"_convert.function_type({', '.join(lists)})"
        elif is_a(attribute, "UnitAttr"):
            self.keywords.append(Parameter(name, "bool", "False"))
            self.attributes[key] = f"_convert.unit({name})"
        else:
            annotation, self.attributes[key] = self.describe_attribute(name, attribute)
            if attribute["isOptional"] or attribute["defaultValue"]:
                self.keywords.append(Parameter(name, f"{annotation} | None", "None"))
            elif key == "order" and WEAK_BY_DEFAULT.match(self.name):
                self.keywords.append(Parameter(name, annotation, '"weak"'))
            else:
                self.positional.append(Parameter(name, annotation))

    def add_results(self) -> str:
        """Gives an expression for their types, and adds the parameters that it needs."""
        if self.name in TAKES_SHAPE:
            self.positional.append(Parameter("shape", "Sequence[int]"))
        if self.name in RESULTS:
            if "index_type" in RESULTS[self.name]:
                self.keywords.append(Parameter("index_type", "Type", "types.i32"))
            return RESULTS[self.name]
        if self.has_variadic_results():
            self.positional.append(
                Parameter("result_types", "Sequence[Type]", is_list=True)
            )
            return "result_types"
        known = [
            BUILDABLE.get(constraint["!name"]) or self.find_type(key)
            for key, constraint in self.results
        ]
        if all(known):
            return f"[{', '.join(map(str, known))}]"
        if len(known) > 1:
            raise SystemExit(f"{self.name}: add the types of its results to RESULTS")
        self.positional.append(Parameter("result_type", "Type"))
        if self.has_trait("Elementwise"):
            return f"[_infer.cast({self.operands[0][1:-1]}, result_type)]"
        return "[result_type]"

    def has_variadic_results(self) -> bool:
        return any(is_a(constraint, "Variadic") for _, constraint in self.results)

    def write_call(self) -> tuple[str, list[str]]:
        """The annotation of what the function returns, and its last statements."""
        operands = (
            each[1:-1] if each[0] == "[" else f"*{each}" for each in self.operands
        )
        head = f'"{self.name}", [{", ".join(operands)}]'
        fields = ", ".join(
            f'"{key}": {value}' for key, value in self.attributes.items()
        )
        if regions := self.op["regions"]["args"]:
            terminator, arguments = REGIONS[self.name]
            total = (
                "1 + len(cases)" if self.name == "scf.index_switch" else len(regions)
            )
            return "RegionBuilder", [
                f"return RegionBuilder({head}, {{{fields}}},",
                f'    region_count={total}, terminator="{terminator}", loc=loc,',
                f"    argument_types=lambda blocks: {arguments},",
                f"    result_types=lambda blocks: {self.result_types})",
            ]
        call = f"create({head}, {self.result_types}, {{{fields}}}, loc=loc)"
        count = len(self.results)
        if self.has_variadic_results():
            return "tuple[Value, ...]", [f"return {call}.results"]
        if count > 1:
            items = ", ".join(f"values[{index}]" for index in range(count))
            return f"tuple[{', '.join(['Value'] * count)}]", [
                f"values = {call}.results",
                f"return {items}",
            ]
        return (
            ("Value", [f"return {call}.result"])
            if count
            else ("Operation", [f"return {call}"])
        )

    def write(self, function: str) -> str:
        for parameter in reversed(self.positional):
            if not parameter.is_list:
                break
            parameter.default = "()"
        parameters = [
            *self.positional,
            "*",
            *self.keywords,
            "loc: Location | None = None",
        ]
        # Upstream's descriptions are long, and about the text form.
        details = self.op["description"] if self.name.startswith("tile.") else ""
        documentation = (
            f"{self.op['summary']}.\n\n{inspect.cleandoc(details or '')}".strip()
        )
        returned, last = self.write_call()
        singles = [", ".join(names) for names in self.singles.values()]
        body = [
            repr(documentation),
            *(f"[{names}] = _convert.alike({names})" for names in singles),
            *self.statements,
            *last,
        ]
        return "".join(
            [f"def {function}(\n"]
            + [f"    {parameter},\n" for parameter in parameters]
            + [f") -> {returned}:\n"]
            + [f"    {line}\n" for line in body]
        )


def write_module(dialect: str, records: Records) -> str:
    enums: dict[str, str] = {}
    functions = {}
    for op in records.get_ops(dialect):
        name = f"{dialect}.{op['opName']}"
        function = to_identifier(op["opName"])
        if name in HANDWRITTEN:
            functions[function] = (
                f"{function} = _handwritten.{name.replace('.', '_')}\n"
            )
        elif name not in LEFT_OUT:
            functions[function] = Builder(records, name, op, enums).write(function)
    return "\n\n".join(
        [
            HEADER.format(dialect=dialect),
            f"__all__ = {sorted(functions)}",
            *enums.values(),
            *(functions[function] for function in sorted(functions)),
        ]
    )


if __name__ == "__main__":
    dialect, records_file, output = sys.argv[1:]
    text = write_module(dialect, Records(Path(records_file)))
    Path(output).write_text(text, encoding="utf-8")
