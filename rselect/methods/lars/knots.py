"""A design's whole LARS path, by whichever route suits its shape."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.memory import require_memory
from rselect.methods.lars.screening import Screen
from rselect.methods.lars.state import ROUNDING, IllConditioned, State, Steps
from rselect.methods.scaling import COLLINEAR, Scaling, is_tall
from rselect.parallel import interruptible
from rselect.results.coefficients import Coefficients
from rselect.types import Floats, Ints

#: A path with this many steps for each column that can be active is taken to be cycling.
STEPS_PER_COLUMN = 500

#: With fewer columns than this, watching them all is quicker than screening.
SCREEN_FROM = 800

#: A residual sum of squares below this share of the total is inaccurate from cross-products.
CANCELLATION = 1e-6


@dataclass(frozen=True)
class Knots:
    """The null model, and the end of each step."""

    scaling: Scaling
    #: What each column was divided by.
    scale: Floats
    #: The columns that the path uses, and their scaled coefficients: a row per knot.
    columns: Ints
    betas: Floats
    lambdas: Floats
    rss: Floats
    #: The columns that were passed over as combinations of others.
    collinear: Ints

    def coefficients(self, betas: Floats) -> Coefficients:
        """Rows of scaled coefficients, on the data's scale."""
        return self.scaling.coefficients(self.columns, betas / self.scale[self.columns])


def find_knots(design: Design, method: str, standardize: bool, max_steps: int | None) -> Knots:
    """Follow the path to its end, or for ``max_steps``."""
    rank = design.n - design.intercept
    most = STEPS_PER_COLUMN * min(rank, design.p) if max_steps is None else max_steps
    # Stepwise moves too far in one step for a screen to foresee the next.
    screened = not is_tall(design) and design.p >= SCREEN_FROM
    screened = screened and (design.is_sparse or method != "stepwise")
    standardized = None
    if screened and not design.is_sparse:
        require_memory(design.x.size / 2, "A single-precision copy of X")
        standardized = np.empty(design.x.shape, np.float32, order="F")
    scaling = Scaling.of(design, standardized)
    scale = np.where(scaling.length > 0, scaling.length, 1.0) if standardize else np.ones(design.p)

    if screened:
        screen = Screen(design, scaling, scale, standardized)
        state = screen.start(method, rank)
        null = state.lam, state.rss
        route = Route(null, *screen.follow(state, most))
    else:
        unscreened = _Unscreened(design, scaling, scale, method, most)
        route = unscreened.tall() if is_tall(design) else unscreened.wide()
    if route.end.lam > 0 and max_steps is None:
        raise RselectError(
            f"The path had not ended after {most:,} steps, because its columns are too nearly "
            "collinear. Give max_steps, or drop some of them."
        )
    return _join(scaling, scale, route)


class Route(NamedTuple):
    """A path as the kernel gives it."""

    #: Lambda and the RSS at the null model.
    null: tuple[float, float]
    batches: list[Steps]
    end: State


class _Unscreened:
    """The routes on which the kernel watches every column."""

    def __init__(
        self, design: Design, scaling: Scaling, scale: Floats, method: str, most: int
    ) -> None:
        self.design, self.scaling, self.scale = design, scaling, scale
        self.method, self.most = method, most
        self.usable = np.flatnonzero(scaling.length)

    def start(self, matrix: Floats, target: Floats, rss: float | None = None) -> State:
        rank, length = self.design.n - self.design.intercept, self.scaling.length / self.scale
        return State.start(self.method, rank, length, self.usable, matrix, target, rss)

    def follow(self, state: State) -> Route:
        null, batches, most = (state.lam, state.rss), [], self.most
        batch = min(state.rank, len(self.usable)) * 5 // 4 + 16
        while state.lam > 0 and most > 0:
            batches.append(state.advance(min(batch, most)))
            most -= batch
        return Route(null, batches, state)

    def wide(self) -> Route:
        """From the rows themselves."""
        matrix = self.scaling.columns(self.design, self.usable, self.scale)
        return self.follow(self.start(matrix, self.scaling.target(self.design)))

    def tall(self) -> Route:
        """From cross-products, unless they would lose digits."""
        products, scale = self.design.moments.products(self.design.intercept), self.scale
        if len(self.usable) < len(scale):
            both = np.append(self.usable, len(scale))
            products, scale = products[np.ix_(both, both)], scale[self.usable]
        gram, total = products[:-1, :-1] / scale, float(products[-1, -1])
        gram /= scale[:, None]
        try:
            route = self.follow(self.start(gram.T, products[-1, :-1] / scale, total))
        except IllConditioned:
            return self.from_triangle()
        return route if route.end.rss >= CANCELLATION * total else self.from_triangle()

    def from_triangle(self) -> Route:
        """From the R of a QR decomposition, whose columns have the angles of X's."""
        matrix, target = self.design.triangle[:, :-1] / self.scale, self.design.triangle[:, -1]
        state = self.start(matrix[:, self.usable], target)
        if (np.abs(matrix.diagonal()) >= COLLINEAR * state.length).all():
            state.collinear = ROUNDING  # lm would keep every column, so keep them in any order
        null, batches, state = self.follow(state)
        if state.lam > 0 or not batches:
            return Route(null, batches, state)
        basis, beta = state.members[: state.size], state.beta
        both = np.column_stack([matrix[:, basis], target - matrix @ beta])
        r = interruptible(lambda: qr(both, mode="r", check_finite=False)[0], len(both) ** 3)
        beta[basis] += solve_triangular(r[: len(basis), :-1], r[: len(basis), -1])
        beta[np.abs(beta) * state.length <= state.noise] = 0
        batches[-1].betas[-1], batches[-1].rss[-1] = beta[self.usable], r[len(basis), -1] ** 2
        return Route(null, batches, state)


def _join(scaling: Scaling, scale: Floats, route: Route) -> Knots:
    """The batches as one table of knots, over only the columns that ever move."""
    null, batches, state = route
    lambdas = np.concatenate([null[:1], *(steps.lambdas for steps in batches)])
    rss = np.concatenate([null[1:], *(steps.rss for steps in batches)])
    used = np.zeros(len(scale), dtype=bool)
    moved = [steps.betas.any(axis=0) for steps in batches]
    for steps, some in zip(batches, moved, strict=True):
        used[steps.columns[some]] = True
    columns, row = np.flatnonzero(used), 1
    require_memory(2 * len(rss) * len(columns), "The path", "Give a smaller max_steps.")
    betas = np.zeros((len(rss), len(columns)))
    for steps, some in zip(batches, moved, strict=True):
        block = betas[row : row + len(steps.rss)]
        if len(steps.columns) == len(columns) and some.all():
            block[:] = steps.betas
        else:
            block[:, np.searchsorted(columns, steps.columns[some])] = steps.betas[:, some]
        row += len(block)
    collinear = np.flatnonzero(state.skipped & (state.beta == 0))
    return Knots(scaling, scale, columns, betas, lambdas, rss, collinear)
