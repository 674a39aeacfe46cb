"""Seeded decisions that can be made simpler one at a time."""

import math
import random
from collections import Counter
from dataclasses import dataclass, field, replace

# For this share of its names a seed makes all options as likely, so that rare ones come together.
LEVELLED_SHARE = 0.2
# How many examples a decision's own weights are worth.
OWN_VOTES = 0.5
# The odds of an option that no parent took, against one that a parent did.
MUTATION = 0.02


def inherit(weights, path, examples):
    """The weights of a decision in a cross of the first programs of each group of `examples`.

    Where these parents differ, the rest vote by naive Bayes: the option that one group needs wins,
    unless another group avoids it.
    """
    parents = {group[0].get(path) for group in examples}
    votes = [Counter(made.get(path) for made in group) for group in examples]
    total = sum(weights)
    return [
        weight
        and weight
        * math.prod(count[option] * total / weight + OWN_VOTES for count in votes)
        * (1 if option in parents else MUTATION)
        for option, weight in enumerate(weights)
    ]


@dataclass
class Choices:
    """A decision depends only on the seed and its path, so changing one leaves the others alone.

    The first option of each is the simplest. `fixed` overrides decisions and `made` records them,
    both as a position in the options by path. Decisions whose name is in `muted` take the first.
    `examples` holds groups of other programs' `made`, from which decisions are inherited.
    """

    seed: int
    fixed: dict = field(default_factory=dict)
    made: dict = field(default_factory=dict)
    muted: frozenset = frozenset()
    examples: tuple = ()
    path: str = ""

    def __truediv__(self, name):
        return replace(self, path=f"{self.path}/{name}")

    def random(self, name):
        return random.Random(f"{self.seed}{self.path}/{name}")

    def pick(self, name, options):
        """One of a sequence, or a key of a dictionary of weights."""
        path = f"{self.path}/{name}"
        option = self.fixed[path] if path in self.fixed else self.draw(name, options)
        self.made[path] = option % len(options)
        return list(options)[self.made[path]]

    def draw(self, name, options):
        path = f"{self.path}/{name}"
        is_weighted = isinstance(options, dict)
        weights = list(options.values()) if is_weighted else [1] * len(options)
        if any(path in made for group in self.examples for made in group):
            weights = inherit(weights, path, self.examples)
        elif name in self.muted:
            return 0
        elif (
            is_weighted
            and random.Random(f"{self.seed} {name}").random() < LEVELLED_SHARE
        ):
            weights = [weight > 0 for weight in weights]
        return self.random(name).choices(range(len(options)), weights)[0]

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
