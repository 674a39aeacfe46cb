"""The memory of a launch, and how far two results are apart."""

import math
from typing import Any

import torch

PIECE = 1024
# Of the mean square, so that a piece whose values all but cancel raises no alarm.
FLOOR = 0.1


def difference(result: Any, expected: Any, counts: Any = None) -> float:
    """The largest relative error of any piece, so that one wrong tile shows.

    Only where `counts` is true, if given. NaN or infinity on one side alone gives infinity.
    """
    if expected.dtype in (torch.int32, torch.int64, torch.bool):
        return 0.0 if torch.equal(result, expected) else math.inf
    result, expected = result.float().flatten(), expected.float().flatten()
    agrees = (result == expected) | (result.isnan() & expected.isnan())
    measured = expected.isfinite() if counts is None else expected.isfinite() & counts

    def squares(values: Any) -> Any:
        padded = torch.nn.functional.pad(values, (0, -values.numel() % PIECE))
        return padded.view(-1, PIECE).square().sum(1).double()

    errors = squares(torch.where(agrees, 0, result - expected))
    sizes = squares(torch.where(measured, expected, 0))
    worst = float((errors / (sizes + FLOOR * sizes.mean() + 1e-300)).max())
    return math.inf if math.isnan(worst) else math.sqrt(worst)


class Memory:
    """All storage that the arguments lie in, so that stray writes within it show too."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        tensors = [x for x in arguments if torch.is_tensor(x) and x.numel()]
        owners = {x.untyped_storage().data_ptr(): x for x in tensors}.values()
        self.dtypes = [x.dtype for x in owners]
        self.buffers = [
            torch.empty(0, dtype=torch.uint8, device=x.device).set_(x.untyped_storage())
            for x in owners
        ]
        self.before = [buffer.clone() for buffer in self.buffers]

    def take_changes(self) -> dict[int, Any]:
        """Copies of the buffers that have been written. The memory is put back."""
        pairs = enumerate(zip(self.buffers, self.before, strict=True))
        changes = {n: now.clone() for n, (now, old) in pairs if not now.equal(old)}
        self.undo(changes)
        return changes

    def undo(self, changes: dict[int, Any]) -> None:
        self.apply({number: self.before[number] for number in changes})

    def apply(self, changes: dict[int, Any]) -> None:
        for number, content in changes.items():
            self.buffers[number].copy_(content)

    def difference(self, result: dict[int, Any], expected: dict[int, Any]) -> float:
        worst = 0.0
        for number in result.keys() | expected.keys():
            old, dtype = self.before[number], self.dtypes[number]
            ours, theirs = result.get(number, old), expected.get(number, old)
            if not ours.equal(theirs):
                # What was never written may be huge, and would hide any error.
                written = (theirs != old).view(-1, dtype.itemsize).any(1)
                error = difference(ours.view(dtype), theirs.view(dtype), written)
                worst = max(worst, error)
        return worst
