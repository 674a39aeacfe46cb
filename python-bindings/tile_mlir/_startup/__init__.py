"""A folder for the PYTHONPATH of child processes, so that they inherit an `install`."""

import os

FOLDER = os.path.dirname(os.path.abspath(__file__))


def put_first(variable: str, folder: str, default: str = "") -> None:
    listed = os.environ.get(variable) or default
    others = [each for each in listed.split(os.pathsep) if listed and each != folder]
    os.environ[variable] = os.pathsep.join([folder, *others])


def run_in_children() -> None:
    put_first("PYTHONPATH", FOLDER)
