"""Seeded decisions that can be made simpler one at a time."""

import random
from dataclasses import dataclass, field, replace

# For this share of its names a seed makes all options as likely, so that rare ones come together.
LEVELLED_SHARE = 0.2


@dataclass
class Choices:
    """A decision depends only on the seed and its path, so changing one leaves the others alone.

    The first option of each is the simplest. `fixed` overrides decisions and `made` records them,
    both as a position in the options by path. Decisions whose name is in `muted` take the first.
    """

    seed: int
    fixed: dict = field(default_factory=dict)
    made: dict = field(default_factory=dict)
    muted: frozenset = frozenset()
    path: str = ""

    def __truediv__(self, name):
        return replace(self, path=f"{self.path}/{name}")

    def random(self, name):
        return random.Random(f"{self.seed}{self.path}/{name}")

    def pick(self, name, options):
        """One of a sequence, or a key of a dictionary of weights."""
        weights = list(options.values()) if isinstance(options, dict) else None
        if weights and random.Random(f"{self.seed} {name}").random() < LEVELLED_SHARE:
            weights = [weight > 0 for weight in weights]
        (drawn,) = self.random(name).choices(range(len(options)), weights)
        drawn = 0 if name in self.muted else drawn
        path = f"{self.path}/{name}"
        self.made[path] = self.fixed.get(path, drawn) % len(options)
        return list(options)[self.made[path]]

    def chance(self, name, probability=0.5):
        return self.pick(name, {False: 1 - probability, True: probability})

    def order(self, name, count):
        """A permutation of range(count)."""
        left = list(range(count))
        return [
            left.pop(self.pick(f"{name}{n}", range(count - n))) for n in range(count)
        ]

    def data_seed(self):
        return self.random("data").getrandbits(32)
