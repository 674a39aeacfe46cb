"""Writes MLIR bytecode, version 0, of modules that MLIR's own tools cannot hold."""

HAS_ATTRIBUTES, HAS_REGIONS = 0x01, 0x10


def numbers(*values):
    """The count of trailing zero bits in a number's first byte gives its length."""
    encoded = b""
    for value in values:
        size = max(1, -(-value.bit_length() // 7))
        encoded += ((value * 2 + 1) << (size - 1)).to_bytes(size, "little")
    return encoded


# The smallest op: a name, no parts and a location.
BARE_OP = numbers(0) + b"\0" + numbers(0)


def module(ops_inside=0, attributes=None):
    """The start of a `builtin.module`. The ops inside it follow."""
    mask = HAS_REGIONS | (HAS_ATTRIBUTES if attributes else 0)
    start = numbers(0) + bytes([mask]) + numbers(0, *filter(None, [attributes]))
    return start + numbers(1 << 1, 1, 0, ops_inside << 1)


def array(*items):
    """An `ArrayAttr` of the attributes with these numbers."""
    return numbers(0, len(items), *items)


def dictionary(value):
    """`{my.value = value}`."""
    return numbers(1, 1, 1, value)


def write(top, attributes=()):
    """A file with the op `top`. `attributes` are numbered from 2; text is assembly."""
    strings = [b"builtin\0", b"module\0"]
    entries = ["loc(unknown)", '"my.value"', *attributes]
    is_text = [isinstance(entry, str) for entry in entries]
    entries = [e.encode() + b"\0" if isinstance(e, str) else e for e in entries]
    sizes = [len(entry) * 2 + (not text) for entry, text in zip(entries, is_text)]
    sections = [
        numbers(len(strings), *map(len, reversed(strings))) + b"".join(strings),
        numbers(1, 0, 0, 1, 1),
        b"".join(entries),
        numbers(len(entries), 0, 0, len(entries)) + b"".join(map(numbers, sizes)),
        numbers(1 << 1) + top,
    ]
    body = (bytes([id]) + numbers(len(s)) + s for id, s in enumerate(sections))
    return b"ML\xefR" + numbers(0) + b"test\0" + b"".join(body)
