"""Counts the spills and warnings of ptxas. Neither is a failure: a tile may outgrow an SM."""

import re
from collections import defaultdict

# What the search accepts without trying another schedule.
HARMLESS_BYTES = 64
CLEAN = "clean"


def judge(remarks):
    """The worst that ptxas says of a kernel, from the output of `tile-translate --remarks`."""
    missed = re.findall(r"(.*) \[ptxas, missed\]", remarks)
    spills = [re.search(r"(\d+) bytes of spill stores", line) for line in missed]
    if not all(spills):
        return "warns"
    if not spills:
        return CLEAN
    is_small = all(int(spill[1]) <= HARMLESS_BYTES for spill in spills)
    return f"spills {'up to' if is_small else 'over'} {HARMLESS_BYTES} bytes"


class Assemblies:
    """Learns from the records of a Journal. Forced schedules count apart, as they need not fit."""

    def __init__(self):
        self.seeds = defaultdict(list)

    def learn(self, record):
        if record["assembly"]:
            self.seeds[tuple(record["assembly"])].append(record["seed"])

    def report(self):
        return [
            f"ptxas, {schedule} schedule: {len(seeds)} x {verdict}"
            + f": seeds {sorted(seeds)[:12]}" * (verdict != CLEAN)
            for (schedule, verdict), seeds in sorted(self.seeds.items())
        ]
