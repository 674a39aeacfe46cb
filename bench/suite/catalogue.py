"""Every workload of the suite."""

from . import attention, products, rows, streaming, wordings
from .workload import Workload


def all_workloads(small: bool = False) -> dict[str, Workload]:
    """By name. With `small`, the sizes are ones that a simulator can run."""
    families = (streaming, rows, products, attention, wordings)
    return {each.name: each for family in families for each in family.workloads(small)}
