"""For each kernel of the PTX on standard input, counts its loads of global memory, and those
that some path reaches without passing `griddepcontrol.wait`. Each warp role is such a path."""

import re
import sys

LOAD = re.compile(r"ld\.global|cp\.async\S*\.shared\S*\.global")
BRANCH = re.compile(r"(@\S+\s+)?bra\S*\s+(\$L__\w+)")

for kernel in sys.stdin.read().split(".entry ")[1:]:
    lines = [line.split("//")[0].strip() for line in kernel.splitlines()]
    reached, pending = set(), [0]
    while pending:
        at = pending.pop()
        if at in reached or at == len(lines) or "griddepcontrol.wait" in lines[at]:
            continue
        reached.add(at)
        if branch := BRANCH.match(lines[at]):
            pending.append(lines.index(f"{branch[2]}:"))
        if lines[at] not in ("ret;", "exit;") and (not branch or branch[1]):
            pending.append(at + 1)
    loads = {at for at, line in enumerate(lines) if LOAD.search(line)}
    print(f"{lines[0].rstrip('(')}: {len(loads & reached)} early of {len(loads)}")
