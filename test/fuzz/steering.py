"""Counts the pairs of paths that programs took together, and aims further programs at the rarest."""

import json
import random
from collections import Counter, defaultdict

from .case import Case
from .paths import EXCLUDED, PAIRS, PATHS, WRITTEN, pairs_of

# A program becomes an example if fewer than this many took one of its pairs before.
FEW = 3
EXAMPLES_PER_PATH = 24
# A miss that shows without compiling costs little, so a seed may try this many crosses.
DRAFTS = 4


class Steering:
    """Learns from records, which are plain data so that processes can share them."""

    def __init__(self, share=0.5):
        self.share = share
        self.programs = 0
        self.paths, self.pairs, self.aims = Counter(), Counter(), Counter()
        self.examples = defaultdict(list)

    def record(self, case, aim):
        """What there is to learn from a case that has been compiled."""
        is_rare = any(self.pairs[pair] < FEW for pair in pairs_of(case.paths))
        decisions = case.choices.made if is_rare else None
        work = case.program.work
        return {"paths": case.paths, "aim": aim, "decisions": decisions, "work": work}

    def learn(self, record):
        self.programs += 1
        self.paths.update(record["paths"])
        self.pairs.update(pairs_of(record["paths"]))
        if record["aim"]:
            self.aims[tuple(record["aim"])] += 1
        if record["decisions"]:
            for path in record["paths"]:
                self.examples[path].append(record)

    def choose_aim(self, rng):
        """A pair of paths that each have examples."""
        pairs = [pair for pair in PAIRS if all(map(self.examples.get, pair))]
        if not pairs or rng.random() >= self.share:
            return None
        # Tries count too, so that a pair that is out of reach does not hold up the search.
        efforts = (self.pairs[pair] + self.aims[pair] for pair in pairs)
        return rng.choices(pairs, [(0.5 + effort) ** -2 for effort in efforts])[0]

    def choose_examples(self, rng, path):
        """The first becomes a parent. It is the cheapest of three, or programs would keep growing."""
        found = self.examples[path]
        chosen = rng.sample(found, min(len(found), EXAMPLES_PER_PATH))
        chosen[:3] = sorted(chosen[:3], key=lambda record: record["work"])
        return [record["decisions"] for record in chosen]

    def make_case(self, seed, device, **options):
        """The case, and the pair that it aims at or None."""
        rng = random.Random(f"aim {seed}")
        aim = self.choose_aim(rng)
        return self.aim_at(aim or (), rng, seed, device, **options), aim

    def aim_at(self, paths, rng, seed, device, **options):
        for _ in range(DRAFTS):
            examples = [self.choose_examples(rng, path) for path in paths]
            case = Case(seed, device, examples=examples, **options)
            if set(paths) & set(WRITTEN) <= case.program.traits:
                break
        return case

    def missing(self):
        return [pair for pair in PAIRS if not self.pairs[pair]]

    def report(self):
        missing = self.missing()
        lines = [f"Of {self.programs} programs, so many took each path:"]
        lines += [f"{self.paths[path]:6} {path}" for path in PATHS]
        lines.append(
            f"{len(PAIRS) - len(missing)} of {len(PAIRS)} possible pairs of paths were taken together."
        )
        # Each pair stands under its rarer path.
        partners = defaultdict(list)
        for pair in missing:
            rarer, other = sorted(pair, key=self.paths.__getitem__)
            partners[rarer].append(other)
        lines += [
            f"Never: {path} with {', '.join(others) if self.paths[path] else 'anything'}"
            for path, others in partners.items()
        ]
        lines += [
            f"Listed as impossible, but taken by {self.pairs[pair]}: {' with '.join(pair)}"
            for pair in sorted(EXCLUDED & set(self.pairs))
        ]
        return lines


class Journal:
    """A file of records, through which each process learns from the programs of all."""

    def __init__(self, path):
        self.path = path
        self.offset = 0

    def write(self, record):
        # One write in append mode, so that lines do not mix.
        with self.path.open("ab", buffering=0) as file:
            file.write(json.dumps(record).encode() + b"\n")

    def teach(self, learner):
        """Passes on the whole records that are new."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self.offset += len(line)
                learner.learn(json.loads(line))
