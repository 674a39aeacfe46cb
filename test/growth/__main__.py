"""Prints what each kind of module costs at two scales, with the process's start and without ptxas.

--tile-gpu-insert-barriers is quadratic in the depth of a nest, which the input's limits bound.
"""

import argparse

from .kernels import FAMILIES
from .measure import measure

# Rows of MLIR's timing report that sum up others.
TOTALS = ("root", "Total", "Pipeline")


def main():
    parser = argparse.ArgumentParser("python -m growth", description=__doc__)
    parser.add_argument("--scales", type=int, nargs=2, default=[1, 10], metavar="N")
    parser.add_argument("--passes", type=int, default=2, help="how many to name")
    options = parser.parse_args()
    print(
        "| Module at scale 1 | CPU seconds | MiB | Slowest steps, in ms |\n|---|---|---|---|"
    )
    for family in FAMILIES:
        small, large = (measure(family(scale)) for scale in options.scales)
        names = [
            x
            for x, _ in large.passes.most_common()
            if not any(word in x for word in TOTALS)
        ]
        steps = (
            f"{name} {1000 * small.passes[name]:.0f} → {1000 * large.passes[name]:.0f}"
            for name in names[: options.passes]
        )
        cells = [
            family.__doc__.rstrip("."),
            f"{small.seconds:.2f} → {large.seconds:.2f}",
            f"{small.megabytes:.0f} → {large.megabytes:.0f}",
            "; ".join(steps),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
