"""Prints a kernel above DEPTH levels of functions, each calling the next CALLS times."""

import sys

depth, calls = map(int, sys.argv[1:])
print('func.func private @f0() { tile.print_tko "leaf"\n return }')
for level in range(1, depth):
    body = f"call @f{level - 1}() : () -> ()\n" * calls
    print(f"func.func private @f{level}() {{ {body} return }}")
print(f"tile.entry @chain() {{ func.call @f{depth - 1}() : () -> ()\n tile.return }}")
