"""Combining a result from each partition into one."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import dask

T = TypeVar("T")


def reduce_tree(tasks: Sequence[Any], merge: Callable[[T, T], T], fan_in: int = 4) -> T:
    """Run delayed tasks on Dask's current scheduler, and merge their results in order.

    The tree is fixed, so the answer does not depend on which worker does what, or when.
    """
    combine = dask.delayed(functools.reduce)
    while len(tasks) > 1:
        tasks = [combine(merge, tasks[i : i + fan_in]) for i in range(0, len(tasks), fan_in)]
    return tasks[0].compute()
