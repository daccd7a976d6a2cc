"""LARS on wide data, without a pass over X at every step.

The kernel takes a batch of steps while watching only the columns nearest to entering. One matrix
product, in single precision, then checks all other columns at all of those knots, and any that
come near the bound are checked again exactly. Gradients are linear between knots, so a column that
is within bounds at two knots is so between them. If one was missed, the batch is cut short there.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import sgemm

from rselect.design.design import Design
from rselect.methods.lars.state import State, Steps
from rselect.methods.scaling import Scaling, root_weights
from rselect.parallel import poll
from rselect.types import Floats, Ints

#: How many inactive columns are watched, and the longest batch.
WATCHED = 256
LONGEST_BATCH = 48

#: How many columns are checked exactly at once.
CHUNK = 2048


class Screen:
    """The columns of a wide design, and the checks on those that the kernel does not watch."""

    def __init__(
        self,
        design: Design,
        scaling: Scaling,
        scale: Floats,
        standardized: NDArray[np.float32] | None,
    ) -> None:
        self.design, self.scaling, self.scale = design, scaling, scale
        self.standardized, self.length = standardized, scaling.length / scale
        self.per_length = np.divide(1, scaling.length, np.zeros(design.p), where=self.length > 0)
        self.relative = (self.length / (self.length.max() or 1.0)).astype(np.float32)
        self.rows, self.root = design.row_weights > 0, root_weights(design)

    def columns(self, some: Ints) -> Floats:
        """Some columns, exactly as the kernel takes them."""
        return self.scaling.columns(self.design, some, self.scale)

    def steepness(self, residuals: Floats) -> NDArray[np.float32]:
        """Roughly each gradient's size, over the longest column's length: a row per residual."""
        design, scaling, root_total = self.design, self.scaling, self.design.total_weight**0.5
        weighted = np.zeros((len(residuals), len(self.rows)))
        weighted[:, self.rows] = residuals * self.root
        if self.standardized is None:
            products = (weighted @ design.x) * self.per_length
            products -= np.outer(weighted.sum(axis=1), scaling.centre * self.per_length)
        else:
            single = (weighted / root_total).astype(np.float32).T
            products = sgemm(1.0, self.standardized, single, trans_a=True).T
            if not design.intercept:
                products *= scaling.deviation * self.per_length * root_total
                products += np.outer(weighted.sum(axis=1), scaling.mean * self.per_length)
        products *= self.relative
        return np.abs(products, out=products)

    def check(self, state: State, steps: Steps) -> tuple[int, Ints, NDArray[np.float32]]:
        """How many steps stand, the columns missed after them, and every knot's steepness."""
        assert steps.residuals is not None
        longest, count = self.length.max(), len(steps.lambdas)
        bounds = np.maximum(steps.lambdas / longest, state.noise)
        residuals = steps.residuals / bounds[:, None]
        if steps.lambdas[-1] == 0 and state.size == state.rank:
            residuals[-1] = 0  # every row is fitted exactly
        steepness = self.steepness(residuals)
        error = (len(self.rows) + 8) * 2.0**-23 * np.linalg.norm(residuals, axis=1).max()
        safe = steepness.max(axis=0) + error * self.relative < 1
        safe[state.members] = True
        suspects = np.flatnonzero(~safe & (self.length > 0))
        first_missed = np.empty(len(suspects), dtype=np.intp)
        for start in range(0, len(suspects), CHUNK):
            poll()
            some = suspects[start : start + CHUNK]
            exact = np.abs(residuals @ self.columns(some)) * bounds[:, None]
            over = exact > steps.lambdas[:, None] + state.noise * self.length[some]
            first_missed[start : start + CHUNK] = np.where(over.any(0), over.argmax(0), count)
        soonest = np.argsort(first_missed, kind="stable")[:WATCHED]
        missed = suspects[soonest[first_missed[soonest] < count]]
        return int(first_missed.min(initial=count)), missed, steepness

    def nearest(self, steepness: NDArray[np.float32], count: int) -> Ints:
        """The usable columns that are steepest."""
        count = min(count, len(steepness))
        chosen = np.argpartition(steepness, -count)[-count:]
        return chosen[self.length[chosen] > 0]

    def start(self, method: str, rank: int) -> State:
        """The null model, watching every column that might be the first to enter."""
        target = self.scaling.target(self.design)
        steepness = self.steepness(target[None, :] / (np.linalg.norm(target) or 1.0))[0]
        error = (len(self.rows) + 8) * 2.0**-22
        rivals = int(np.count_nonzero(~(steepness < steepness.max() - error)))
        members = self.nearest(steepness, max(WATCHED, rivals if target.any() else 0))
        return State.start(method, rank, self.length, members, self.columns(members), target)

    def follow(self, state: State, most: int) -> tuple[list[Steps], State]:
        """Take up to ``most`` steps. Returns them and the state at their end."""
        batches: list[Steps] = []
        wanted, batch = state.members, LONGEST_BATCH // 4
        while state.lam > 0 and most > 0:
            poll()
            keep = np.zeros(self.design.p, dtype=bool)
            keep[wanted] = keep[state.members[: state.size]] = True
            kept = np.flatnonzero(keep[state.members] | (state.beta[state.members] != 0))
            keep[state.members] = False
            added = np.flatnonzero(keep)
            values = self.columns(added)

            trial = state.watching(kept, added, values)
            steps = trial.advance(min(batch, most), with_residuals=True)
            good, missed, steepness = self.check(trial, steps)
            batch = min(2 * batch, LONGEST_BATCH) if len(missed) == 0 else max(good, batch // 2, 1)
            if good == 0:
                wanted = np.concatenate([trial.members, missed])
                continue
            if len(missed):
                trial = state.watching(kept, added, values)
                steps = trial.advance(good)
            state, most = trial, most - good
            batches.append(steps)
            wanted = np.append(self.nearest(steepness[good - 1], state.size + WATCHED), missed)
        return batches, state
