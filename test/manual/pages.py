"""Reads the examples of a Markdown page, and runs them as its reader would.

`sh`, `python` and `mlir` blocks run in order, in one folder. Python blocks share their variables.
A comment on the line above a block changes that:

    <!-- test: gpu -->          runs only with a GPU
    <!-- test: skip REASON -->  never runs
    <!-- test: file NAME -->    is saved under that name
    <!-- test: output -->       each line must be part of what the block before printed
    <!-- test: fails -->        must fail
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TILE_BUILD_DIR", ROOT / "build")).resolve()
LANGUAGES = {"sh": ["bash", "-euo", "pipefail"], "mlir": ["tile-opt"], "python": None}
DIRECTIVES = {"gpu", "skip", "file", "output", "fails"}
TIMEOUT_SECONDS = 300

# Runs each file that it is told of, with the variables of the ones before, and answers with a
# status. Blocks are files because cuTile reads a kernel's source.
PYTHON_SESSION = f"""
import faulthandler, os, sys, traceback
requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
variables = {{"__name__": "__main__"}}
for path in map(str.strip, requests):
    faulthandler.dump_traceback_later({TIMEOUT_SECONDS}, exit=True)
    status = 0
    try:
        exec(compile(open(path).read(), path, "exec"), variables)
    except Exception:
        traceback.print_exc()
        status = 1
    faulthandler.cancel_dump_traceback_later()
    print(status, file=answers, flush=True)
"""


@dataclass
class Block:
    place: str
    language: str
    text: str
    directive: str
    argument: str


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def read_blocks(page):
    lines = page.read_text().splitlines()
    blocks = []
    for token in parse(page):
        if token.type != "fence":
            continue
        start = token.map[0]
        place = f"{page.name}:{start + 1}"
        comment = re.fullmatch(r"\s*<!-- test: (\w+) ?(.*?) ?-->", lines[start - 1])
        directive, argument = comment.groups() if comment else ("", "")
        assert not comment or directive in DIRECTIVES, f"{place}: unknown directive"
        assert argument or directive not in ("skip", "file"), (
            f"{place}: says too little"
        )
        if comment or token.info in LANGUAGES:
            blocks.append(Block(place, token.info, token.content, directive, argument))
    return blocks


class Reader:
    """Someone in an empty folder beside the checkout, with the tools on PATH."""

    def __init__(self, folder):
        self.folder = folder
        self.python = None
        self.log = folder / ".output"
        for target in (ROOT / "examples", ROOT / ".venv"):
            (folder / target.name).symlink_to(target)
        (folder / "build").symlink_to(BUILD)
        search = [os.path.dirname(sys.executable), os.environ["PATH"]]
        packages = [os.environ.get("PYTHONPATH"), str(BUILD / "python")]
        self.options = {
            "cwd": folder,
            "text": True,
            "env": os.environ
            | {
                "PATH": os.pathsep.join(search),
                "PYTHONPATH": os.pathsep.join(filter(None, packages)),
                "XDG_CACHE_HOME": str(folder / ".cache"),
                "TRITON_HOME": str(folder),
            },
        }

    def close(self):
        if self.python:
            self.python.communicate()

    def run_python(self, path, log):
        self.python = self.python or subprocess.Popen(
            [sys.executable, "-u", "-c", PYTHON_SESSION],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            **self.options,
        )
        print(path, file=self.python.stdin, flush=True)
        return self.python.stdout.readline() == "0\n"

    def run(self, block):
        """Gives what the block printed."""
        suffix = "py" if block.language == "python" else block.language
        path = self.folder / f".{block.place.replace(':', '-')}.{suffix}"
        path.write_text(block.text)
        self.log.write_text("")
        with self.log.open("a") as log:
            if block.language == "python":
                succeeded = self.run_python(path, log)
            else:
                succeeded = not subprocess.call(
                    [*LANGUAGES[block.language], path],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=TIMEOUT_SECONDS,
                    **self.options,
                )
        output = self.log.read_text(errors="replace")
        verdict = "did not fail" if succeeded else "failed"
        assert succeeded != (block.directive == "fails"), (
            f"{block.place} {verdict}:\n{output[-3000:]}"
        )
        return output

    def follow(self, blocks, has_gpu):
        output = ""
        for block in blocks:
            if block.directive == "file":
                (self.folder / block.argument).write_text(block.text)
            elif block.directive == "output":
                for line in block.text.splitlines() if output is not None else []:
                    assert line.strip() in output, (
                        f"{block.place}: {line!r} is not in:\n{output[-3000:]}"
                    )
            elif block.directive == "skip" or (
                block.directive == "gpu" and not has_gpu
            ):
                output = None
            else:
                output = self.run(block)
