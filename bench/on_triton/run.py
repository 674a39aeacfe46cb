"""Times other people's Triton kernels, and steps of models, under Tile and under stock Triton.

It needs tile_mlir, PyTorch, Triton 3.6, transformers, liger-kernel, fla-core and sageattention,
and in TRITON_TUTORIALS the folder python/tutorials of Triton's source. It exits with 1 if
anything fails.
"""

import argparse
import multiprocessing
import multiprocessing.forkserver
import os
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
if __name__ == "__main__":
    sys.path[0] = str(ROOT / "bench")

from on_triton import report
from on_triton.records import OURS, THEIRS, Records, Row

PROCESSES = multiprocessing.get_context("forkserver")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--out", type=Path, default=ROOT / "build/bench/triton-results")
    add("--only", default="", metavar="REGEX", help="picks drivers and steps by name")
    add(
        "--variant",
        action="append",
        default=[],
        nargs=2,
        metavar=("dot|other", "OPTIONS"),
        help="also time such kernels with these pipeline options; {num_warps} is Triton's",
    )
    add("--max-configs", type=int, default=sys.maxsize, help="of each autotune")
    add("--compile-only", action="store_true", help="needs no GPU; skips the steps")
    add("--warm", action="store_true", help="keep the caches; spoils compile times")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--seconds", type=float, default=3600, help="give up what is left by then")
    return parser.parse_args()


def run_job(number: int, options: argparse.Namespace) -> None:
    # The steps take longer, so they go first.
    os.nice(5)
    import tile_mlir.triton
    import torch

    tile_mlir.triton.install(
        strict=True, cpu="simulator" if options.compile_only else None
    )
    if options.compile_only:
        from outside.pretend import be_hopper

        be_hopper()
    else:
        torch.cuda.set_stream(torch.cuda.Stream())
    # Backward passes then launch from this thread too.
    torch.autograd.set_multithreading_enabled(False)
    from on_triton.drivers import list_jobs
    from on_triton.kernels import Referee, Settings

    records = Records(options.out)
    referee = Referee(
        Settings(records, options.variant, options.max_configs, options.compile_only)
    )
    for driver in list_jobs()[number]:
        if re.search(options.only, driver.name):
            referee.run(driver)


def serve_step(*arguments: Any) -> None:
    from on_triton.steps import serve

    serve(*arguments)


def time_kernels(options: argparse.Namespace, deadline: float) -> None:
    from on_triton.drivers import list_jobs

    def supervise(number: int, names: list[str]) -> None:
        process = PROCESSES.Process(target=run_job, args=(number, options))
        process.start()
        process.join(max(deadline - time.monotonic(), 0))
        if process.exitcode != 0:
            reason = (
                f"exit status {process.exitcode}" if process.exitcode else "out of time"
            )
            Records(options.out).add(Row(" ".join(names), failure=reason))
            process.kill()

    with ThreadPoolExecutor(options.jobs) as threads:
        for number, job in enumerate(list_jobs()):
            if names := [x.name for x in job if re.search(options.only, x.name)]:
                threads.submit(supervise, number, names)


def main() -> int:
    options = parse()
    deadline = time.monotonic() + options.seconds
    records = Records(options.out)
    if not options.warm:
        shutil.rmtree(options.out / "cache", ignore_errors=True)
    options.out.mkdir(parents=True, exist_ok=True)
    records.file.write_text("")
    os.environ["TRITON_CACHE_DIR"] = str(options.out / "cache/triton")
    os.environ["TILE_CACHE_DIR"] = str(options.out / "cache/tile")
    PROCESSES.set_forkserver_preload(["torch", "torch._dynamo"])
    multiprocessing.forkserver.ensure_running()
    from on_triton import models, steps

    names = [] if options.compile_only else list(models.STEPS)
    servers = []
    pipes: dict[str, dict[str, Any]] = {}
    for name in filter(re.compile(options.only).search, names):
        pipes[name] = {}
        for compiler in OURS, THEIRS:
            pipes[name][compiler], theirs = PROCESSES.Pipe()
            arguments = name, compiler, records, theirs
            servers.append(PROCESSES.Process(target=serve_step, args=arguments))
            servers[-1].start()
            theirs.close()
    try:
        time_kernels(options, deadline)
        # Nothing else may run while a step is timed.
        for pipe in (x for pair in pipes.values() for x in pair.values()):
            pipe.poll(max(deadline - time.monotonic(), 0))
        for name, pair in pipes.items():
            try:
                if not all(pipe.poll() for pipe in pair.values()):
                    raise TimeoutError("out of time")
                steps.contest(name, pair, records)
            except (EOFError, OSError) as error:
                records.add(Row(name, failure=str(error) or "its process ended"))
    finally:
        for server in servers:
            server.kill()
    rows = records.read()
    print(report.make_table(rows))
    return int(any(row.failure for row in rows))


if __name__ == "__main__":
    sys.exit(main())
