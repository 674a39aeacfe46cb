"""Runs the drivers with no GPU, and keeps the bytecode of each launch."""

import re
import traceback
from pathlib import Path

from . import packages, pretend
from .cases import Case, Store
from .drivers import Driver, all_drivers
from .intercept import Interceptor, Launch


class Capture:
    def __init__(self, store: Store, corpus: Path | None) -> None:
        self.store, self.corpus = store, corpus
        self.interceptor = Interceptor(self.on_launch)
        self.cases: list[Case] = []
        self.driver, self.launches = "", 0

    def on_launch(self, launch: Launch) -> None:
        launch.arguments = pretend.on_device(launch.arguments)
        signature = launch.signature(0)
        digest = self.store.add(launch.export(signature))
        case = Case(self.driver, self.launches, launch.name, digest)
        self.launches += 1
        if any(other.digest == digest for other in self.cases):
            return
        self.cases.append(case)
        if self.corpus and not case.is_set_aside:
            self.corpus.mkdir(parents=True, exist_ok=True)
            file = self.corpus / f"{case.name}.bc"
            file.write_bytes(launch.export(signature, "line"))

    def run(self, driver: Driver) -> None:
        self.driver, self.launches = driver.name, 0
        self.interceptor.wanted = driver.wanted
        for result, reference in driver.run() or []:
            if result.shape != (shape := reference().shape):
                raise ValueError(f"a result is {result.shape}, its reference {shape}")


def capture(store: Store, only: str, corpus: Path | None) -> bool:
    """Replaces the cases of the chosen drivers. False if one of those failed."""
    pretend.be_hopper()
    packages.activate(store.packages)
    recorder, succeeded = Capture(store, corpus), True
    # It refuses a tensor that is on the CPU.
    packages.load("flashinfer.utils").get_compute_capability = lambda _: (9, 0)
    drivers = [x for x in all_drivers().values() if re.search(only, x.name)]
    sources: list[str] = []
    if (store.folder / "cases.json").exists():
        old, sources = store.read()
        kept = set(all_drivers()) - {driver.name for driver in drivers}
        recorder.cases = [case for case in old if case.driver in kept]
    for driver in drivers:
        try:
            recorder.run(driver)
        except Exception:  # noqa: BLE001 - the other drivers go on
            succeeded = False
            print(f"{driver.name} fails:\n{traceback.format_exc(-4)}", flush=True)
    sources = sorted({*sources, *packages.imported_files(store.packages)})
    store.write(recorder.cases, sources)
    kernels = len({case.kernel for case in recorder.cases})
    aside = sum(case.is_set_aside for case in recorder.cases)
    print(f"{len(recorder.cases)} cases of {kernels} kernels, {aside} set aside")
    return succeeded
