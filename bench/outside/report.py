"""The table and the files of a run. Of the cases set aside, the table has only the summary."""

import json
import statistics
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from .cases import Case
from .supervisor import OURS, THEIRS, Progress, Result

FILES = {False: "results.json", True: "set-aside.json"}


def median_time(result: Result, compiler: str) -> float:
    return statistics.median(result.microseconds[compiler])


def ratio(result: Result) -> float:
    return median_time(result, THEIRS) / median_time(result, OURS)


def tuned_ratio(result: Result) -> float:
    ours = (median_time(result, x) for x in result.microseconds if x != THEIRS)
    return median_time(result, THEIRS) / min(ours)


def all_results(cases: list[Case], progress: Progress) -> list[Result]:
    """With a failure for each captured case that nothing was heard of."""
    results = list(progress.results.values())
    places = {(result.case.driver, result.case.launch) for result in results}
    for case in cases:
        is_replaced = (case.driver, case.launch) in places
        if case.digest not in progress.results and not is_replaced:
            ended = progress.finished.get(case.driver)
            is_skipped = not ended or ended.failure.startswith("skipped")
            results.append(Result(case, "skipped" if is_skipped else "not reached"))
    return results


def summary(
    title: str, results: list[Result], score: Callable[[Result], float] = ratio
) -> str:
    ratios = [score(result) for result in results if not result.failure]
    figures = ["-"] * 3
    if ratios:
        functions = statistics.geometric_mean, statistics.median, min
        figures = [f"{function(ratios):.3f}" for function in functions]
    slow = sum(each < 0.95 for each in ratios)
    return f"| {title} | {len(ratios)} of {len(results)} | {' | '.join(figures)} | {slow} |"


def table(results: list[Result], progress: Progress, rows: int | None = None) -> str:
    """The open cases come worst first, and at most `rows` of them."""
    opened = [result for result in results if not result.case.is_set_aside]
    aside = [result for result in results if result.case.is_set_aside]
    lines = ["| case | tile, us | tileiras, us | ratio |", "|---|---|---|---|"]
    for result in sorted((x for x in opened if not x.failure), key=ratio)[:rows]:
        times = " | ".join(f"{median_time(result, x):.1f}" for x in (OURS, THEIRS))
        lines.append(f"| {result.case.name} | {times} | {ratio(result):.2f} |")
    failures = [(x.case.name, x.failure) for x in results]
    failures += [(x.driver, x.failure) for x in progress.finished.values()]
    lines.append("")
    lines += [
        f"- {name}: {failure[:160]}"
        for name, failure in failures
        if failure and not failure.startswith("skipped")
    ]
    lines += ["", "| cases | timed | geometric mean | median | worst | under 0.95 |"]
    lines += ["|---" * 6 + "|", summary("open", opened), summary("set aside", aside)]
    if any(x.microseconds.keys() - {OURS, THEIRS} for x in results):
        lines.append(summary("set aside, tuned", aside, tuned_ratio))
        lines.append(summary("all, tuned", results, tuned_ratio))
    return "\n".join([*lines, summary("all", results)])


def write(folder: Path, results: list[Result], progress: Progress) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for is_set_aside, name in FILES.items():
        records = [
            {"name": x.case.name, "ratio": None if x.failure else ratio(x), **asdict(x)}
            for x in results
            if x.case.is_set_aside == is_set_aside
        ]
        drivers = [asdict(each) for each in progress.finished.values()]
        (folder / name).write_text(json.dumps({"cases": records, "drivers": drivers}))
    (folder / "results.md").write_text(table(results, progress) + "\n")
