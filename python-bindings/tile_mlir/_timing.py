"""Times variants of one launch on the GPU, and leaves its arrays as they were."""

import contextlib
import statistics
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ._runtime import Event, Kernel, Stream, _copy_bytes, _find_span

# After one round that says how long a round is, as many as fit the budget.
_BUDGET_MILLISECONDS = 200
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 31

# Two tunings at once would time each other.
_one_at_a_time = threading.Lock()


class NotTunableError(ValueError):
    """This launch cannot be repeated safely."""


class Launch(NamedTuple):
    """A launch that lacks only its code."""

    stream: Stream
    # One that was chosen for the user also waits for the streams of the arrays.
    is_stream_named: bool
    # By the number of their parameter. Those that are no pointers may be left out.
    arguments: Mapping[int, object]
    # Queues it in `stream`.
    start: Callable[[Kernel], object]


class _Span(NamedTuple):
    address: int
    size: int
    # Less than `size` for a view with gaps.
    element_bytes: int


def _find_written(launch: Launch, kernels: Sequence[Kernel]) -> set[_Span]:
    spans, name = set(), kernels[0].name
    for number, value in launch.arguments.items():
        # The first launch will say what is wrong with the count.
        if number >= len(kernels[0].parameter_sizes):
            break
        # Also for an array that is only read, so that the saved copies follow its producer.
        span = _find_span(value, launch.stream, launch.is_stream_named, name, number)
        if not any(kernel.may_write(number) for kernel in kernels):
            continue
        if span:
            spans.add(_Span(*span))
        elif not isinstance(value, int) or value != 0:
            raise NotTunableError(
                f"`{name}` may write through argument {number}, whose memory cannot be "
                f"saved: pass a device array or a Buffer, not a {type(value).__name__}"
            )
    return spans


@contextlib.contextmanager
def _preserve(stream: Stream, spans: set[_Span]) -> Iterator[Callable[[], None]]:
    """Gives a function that puts the memory back, and calls it at the end."""
    # Gaps are put back too, and work in other streams may be filling them.
    if any(span.element_bytes < span.size for span in spans):
        stream.device.sync()
    copies = {span: stream.device.allocate(span.size, stream) for span in spans}
    for span, copy in copies.items():
        _copy_bytes(stream, copy.handle, span.address, span.size)

    def restore() -> None:
        for span, copy in copies.items():
            _copy_bytes(stream, span.address, copy.handle, span.size)

    try:
        yield restore
    finally:
        restore()
        for copy in copies.values():
            copy.close()
        stream.sync()


def time_kernels(launch: Launch, kernels: Sequence[Kernel]) -> list[float | str]:
    """The median microseconds of each, or why its launch was refused.

    A refusal of the first is raised: the fault then lies in the arguments.
    """
    stream, device = launch.stream, launch.stream.device
    with _one_at_a_time, _preserve(stream, _find_written(launch, kernels)) as restore:
        flush = device.allocate(2 * device.l2_cache_size, stream)

        def run(kernel: Kernel) -> tuple[Event, Event]:
            start, end = (device.create_event(timing=True) for _ in range(2))
            # Every run sees the user's data, on which its time and its safety may depend.
            restore()
            # This empties L2, and keeps the GPU busy while the host queues the rest.
            flush.fill(0, stream)
            stream.record(start)
            launch.start(kernel)
            return start, stream.record(end)

        with contextlib.closing(flush):
            results: dict[int, float | str] = {}
            # The first launch of each also loads its code, and so is not counted.
            for index, kernel in enumerate(kernels):
                try:
                    run(kernel)
                except ValueError as error:
                    if index == 0:
                        raise
                    results[index] = str(error)
            usable = [index for index in range(len(kernels)) if index not in results]

            # They take turns, so that a drift of the clock falls on all alike.
            def run_round() -> list[tuple[Event, Event]]:
                return [run(kernels[index]) for index in usable]

            rounds = [run_round()]
            spent = rounds[0][-1][1] - rounds[0][0][0]
            affordable = int(_BUDGET_MILLISECONDS / max(spent, 1e-3))
            count = min(max(affordable, _FEWEST_ROUNDS), _MOST_ROUNDS)
            rounds += [run_round() for _ in range(count - 1)]
            for index, runs in zip(usable, zip(*rounds, strict=True), strict=True):
                results[index] = 1000 * statistics.median(b - a for a, b in runs)
    return [results[index] for index in range(len(kernels))]
