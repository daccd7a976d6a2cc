"""Joining the work of solvers that took turns through the lambdas, each on its own thread.

A solver that iterates needs little longer for a double step than for a single one. Each ends its
own part of the path no sooner than the whole path ends, since its steps gain more.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from rselect._kernels.penalized import path_length
from rselect.types import Floats, Ints

#: What the kernel returns: variables, their values and the loss at each lambda, and convergence.
Solved: TypeAlias = tuple[Ints, Floats, Floats, bool]

#: On a coarser grid, double steps would be too long.
FEWEST_LAMBDAS_FOR_LANES = 40


def merge_lanes(
    lanes: Sequence[Solved], null_loss: float, ending: tuple[int, float, bool] | None
) -> Solved:
    """The lanes' solutions in the grid's order, as one solver would have returned them."""
    stride = len(lanes)
    count, converged = min((len(lane[2]) * stride + k, lane[3]) for k, lane in enumerate(lanes))
    variables = np.unique(np.concatenate([lane[0] for lane in lanes]))
    values, losses = np.zeros((len(variables), count)), np.empty(count)
    for k, (own, own_values, own_losses, _) in enumerate(lanes):
        length = len(range(k, count, stride))
        values[np.searchsorted(variables, own), k::stride] = own_values[:length].T
        losses[k::stride] = own_losses[:length]
    if ending is not None and (length := path_length(1 - losses / null_loss, ending)) < count:
        count, converged = length, True
    return variables, values[:, :count].T, losses[:count], converged
