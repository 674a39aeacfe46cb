"""The count of pairs of paths, and the search for those that are missing."""

import itertools
import random
import re

import pytest

from .case import Case
from .paths import EXCLUDED, PAIRS, PATHS, WRITTEN, find_paths, pairs_of
from .steering import Journal, Steering


def record(*paths):
    return {"paths": paths, "aim": None, "decisions": {"/grid": 0}, "work": 1}


def take_written(steering, seeds):
    """Teaches it what shows without compiling, and gives each case with its aim."""
    for seed in seeds:
        case, aim = steering.make_case(seed, "sim")
        case.paths = sorted(case.program.traits)
        steering.learn(steering.record(case, aim))
        yield case, aim


def test_the_report_names_possible_pairs_that_were_never_taken():
    steering = Steering()
    others = set(PATHS) - {"multicast", "skipped MMA", "cut tile"}
    steering.learn(record(*others, "multicast"))
    steering.learn(record(*others, "skipped MMA"))
    steering.learn(record("skipped MMA"))
    lines = steering.report()
    assert "     2 skipped MMA" in lines
    assert [line for line in lines if line.startswith("Never")] == [
        "Never: cut tile with anything",
        "Never: multicast with skipped MMA",
    ]
    assert "Listed as impossible, but taken by 1: alloca with multicast" in lines


def test_exclusions_name_known_paths():
    assert {path for pair in EXCLUDED for path in pair} <= set(PATHS)
    assert ("persistent grid", "split loop") in PAIRS


@pytest.mark.parametrize(
    ("grid", "path"), [([3, 2], "multicast"), ([3, 3], "cluster on an odd grid")]
)
def test_paths_come_from_remarks_and_not_from_quoted_source(grid, path):
    messages = 'remark: Remark="blocks run in clusters of two"\n// uses wgmma\n'
    assert find_paths(set(), grid, messages) == [path]


def test_a_journal_passes_on_each_whole_record_once(tmp_path):
    writer, reader = (Journal(tmp_path / "journal") for _ in range(2))
    steering = Steering()
    writer.write(record("alloca", "atomic"))
    reader.teach(steering)
    writer.write(record("alloca"))
    with writer.path.open("a") as file:
        file.write('{"paths": ["all')
    reader.teach(steering)
    assert steering.paths == {"alloca": 2, "atomic": 1}


def test_steered_programs_take_a_rare_pair_far_more_often():
    """Of the pairs that 150 plain programs took at most twice, each becomes an aim in turn."""
    steering = Steering(0)
    list(take_written(steering, range(150)))
    known = [path for path in WRITTEN if steering.paths[path]]
    rare = [pair for pair in pairs_of(known) if steering.pairs[pair] <= 2]
    assert rare
    hits = 0
    for seed, aim in zip(range(150, 180), itertools.cycle(rare)):
        case = steering.aim_at(aim, random.Random(seed), seed, "sim")
        hits += set(aim) <= case.program.traits
    assert hits >= 6


def test_a_steered_case_is_made_again_from_its_recipe():
    steered = [case for case, aim in take_written(Steering(1), range(12)) if aim]
    assert steered
    for case in steered:
        assert Case.from_recipe(case.recipe()).identity() == case.identity()
    assert any(Case(x.choices.seed, "sim").identity() != x.identity() for x in steered)


# What a program needs to take a rare path. Once the common ones are taken, others are not compiled.
CLUES = {
    "multicast": "num_cta_in_cga = 2.*tile.mma",
    "cluster on an odd grid": "num_cta_in_cga = 2.*tile.mma",
    "chain that overlaps": "tile.mmaf.*tile.maxf.*tile.mmaf",
    "ping-pong": "tile.mmaf.*tile.maxf [^\n]*tensor<128xf32>.*tile.mmaf",
    "warmed cache": "x2048xi32",
    "merged reductions": "x2048xi32",
    "narrow tiles": "x2048xf32",
}
# Too few programs loop over long rows to wait for one.
ROWS = {"/program/no products": 1, "/program/folds rows": 1}


def test_every_path_is_reached(tmp_path, runner):
    """This fails if a remark changes its words. The first program on each rare path also runs."""
    missing = set(PATHS)
    for seed in range(3000):
        only_rows_lack = missing <= {
            "warmed cache",
            "merged reductions",
            "narrow tiles",
        }
        case = Case(seed, "sim", ROWS if only_rows_lack else None)
        clues = (CLUES.get(path, "") for path in missing)
        if not any(re.search(x, case.program.text(), re.DOTALL) for x in clues):
            continue
        case.compile(runner)
        if missing & set(CLUES) & set(case.paths) and (
            failure := case.run(tmp_path, runner)
        ):
            pytest.fail(case.describe(failure), False)
        missing -= set(case.paths)
        if not missing:
            break
    assert not missing
