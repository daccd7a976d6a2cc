"""bias_variance: where a procedure's error comes from, in a simulation whose truth is known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.arrays import per_row
from rselect.display.summary import Block, Facts, Note, Summary, Table
from rselect.errors import RselectError
from rselect.options import number, public, whole
from rselect.procedures import running, scoring
from rselect.procedures.running import Procedure, blaming, take
from rselect.results.coefficients import Coefficients
from rselect.results.fit import Fit
from rselect.results.path import Path
from rselect.results.prediction import new_rows
from rselect.results.result import Result
from rselect.types import Floats

PARTS = {"squared_bias": "Squared bias", "variance": "Variance", "noise": "Noise", "mse": "MSPE"}

#: Where a path is followed: a keyword of ``Path.at``, and its values. None for a Fit.
Grid = tuple[str, Floats] | None


@dataclass(eq=False, repr=False)
class BiasVariance(Result):
    """The outcome of ``bias_variance``.

    Attributes
    ----------
    curves : dict
        Each procedure's rows of ``table``. A path's start with its position, such as ``lam``.

    Examples
    --------
    >>> import rselect as rs
    >>> def simulate(rng):
    ...     return {"x": rng.normal(size=30), "y": rng.normal(size=30)}
    >>> line = {"line": lambda d: rs.lm("y ~ x", d)}
    >>> list(rs.bias_variance(line, simulate, lambda d: 0 * d.x).table)
    ['squared_bias', 'variance', 'noise', 'mse']
    """

    curves: dict[Any, pd.DataFrame]
    facts: list[tuple[str, str]]

    @property
    def table(self) -> pd.DataFrame:
        """A row per procedure, or per position of a path. ``mse`` is the sum of the three parts."""
        table = pd.concat(self.curves.values())
        names = [name for name, curve in self.curves.items() for _ in range(len(curve))]
        table.index = pd.Index(names, name="procedure", tupleize_cols=False)
        return table[[*(column for column in table if column not in PARTS), *PARTS]]

    @property
    def best(self) -> pd.DataFrame:
        """A row per procedure: for a path, the position with the least error."""
        least = {name: c.nsmallest(1, "mse") for name, c in self.curves.items()}
        return BiasVariance(least, self.facts).table

    def summary(self) -> Summary:
        """The simulation, and each procedure's error in its three parts.

        Examples
        --------
        >>> import rselect as rs
        >>> def simulate(rng):
        ...     return {"x": rng.normal(size=30), "y": rng.normal(size=30)}
        >>> line = {"line": lambda d: rs.lm("y ~ x", d)}
        >>> "Variance" in str(rs.bias_variance(line, simulate, lambda d: 0 * d.x).summary())
        True
        """
        headings = {**PARTS, "lam": "Lambda", "size": "Size", "fraction": "Fraction"}
        blocks: list[Block] = [Facts(self.facts), Table(self.best, headings=headings)]
        if len(self.table) > len(self.curves):
            blocks.append(Note("A path is shown at its best position, found by knowing the truth."))
        return Summary("Bias and variance", blocks)

    def __repr__(self) -> str:
        errors = self.best["mse"]
        return (
            f"<BiasVariance: {len(errors)} procedures, best {errors.idxmin()!r} "
            f"with MSPE {errors.min():.4g}>"
        )


@public
def bias_variance(
    procedures: Mapping[Any, Procedure],
    simulate: Callable[[np.random.Generator], Any],
    truth: Callable[[Any], Any],
    *,
    test: Any = None,
    noise: float | None = None,
    repeats: int = 100,
    seed: int = 1,
    n_jobs: int | None = None,
) -> BiasVariance:
    """Split each procedure's mean squared prediction error into squared bias, variance and noise.

    Every procedure is fitted to the same simulated training sets, and predicts the same points.

    Parameters
    ----------
    procedures : dict
        Names, and functions from a data frame to a Fit or a Path. A Path is followed along the
        lambdas (or fractions, or sizes) that it has on the first training set.
    simulate : function
        From a ``numpy.random.Generator`` to a training data frame.
    truth : function
        From a data frame to each row's true expected response.
    test : data frame, optional
        The points to predict; by default one more draw of ``simulate``.
    noise : float, optional
        The response's variance about the truth; by default, as seen in the training sets.
    repeats : int
        The number of training sets.
    seed : int
    n_jobs : int, optional
        Processes to use, as in joblib. The result does not depend on it.

    Returns
    -------
    BiasVariance

    Examples
    --------
    >>> import rselect as rs
    >>> def simulate(rng):
    ...     x = rng.uniform(-2, 2, 50)
    ...     return {"x": x, "y": x**2 + rng.normal(size=50)}
    >>> procedures = {
    ...     "line": lambda d: rs.lm("y ~ x", d),
    ...     "quintic": lambda d: rs.lm("y ~ poly(x, 5)", d),
    ... }
    >>> table = rs.bias_variance(procedures, simulate, lambda d: d.x**2).table
    >>> table["squared_bias"].idxmax()
    'line'
    """
    procedures = running.checked_procedures(procedures)
    if not (callable(simulate) and callable(truth)):
        raise RselectError(
            "simulate and truth must be functions: simulate(rng) gives a data frame, and "
            "truth(data) each row's expected response."
        )
    repeats = whole("repeats", repeats, 2, running.MOST_RUNS)
    noise = None if noise is None else number("noise", noise, low=0)
    test_seed, *seeds = np.random.SeedSequence(whole("seed", seed)).spawn(repeats + 1)
    simulation = _Simulation(procedures, simulate, truth)
    test = simulation.draw(test_seed) if test is None else running.checked_frame(test, "test")
    expected, grids = simulation.expected(test), simulation.grids(seeds[0])

    tasks = ((draw, grids, test) for draw in seeds)
    spreads, noises = [_Spread() for _ in procedures], []
    for seen, predictions in running.run_all(simulation.once, tasks, repeats, n_jobs, "simulation"):
        noises.append(seen)
        for spread, predicted in zip(spreads, predictions, strict=True):
            spread.add(predicted - expected[:, None])
    if len(set(noises)) == 1 and noises[0] > 0 and all(s.is_constant for s in spreads):
        raise RselectError(
            "Every simulated training set was the same. Draw from the generator that simulate is "
            "passed, and do not seed another inside it."
        )
    facts = [
        ("Training sets", f"{repeats:,}, from seed {seed}"),
        ("Test points", f"{len(test):,}"),
        ("Noise", "as seen in the training sets" if noise is None else "as given"),
    ]
    noise = float(np.mean(noises)) if noise is None else noise
    curves = [spread.parts(grid, noise) for spread, grid in zip(spreads, grids, strict=True)]
    return BiasVariance(dict(zip(procedures, curves, strict=True)), facts)


@dataclass(frozen=True)
class _Simulation:
    """The user's generator of data, its truth, and the procedures to run on it."""

    procedures: Mapping[Any, Procedure]
    simulate: Callable[[np.random.Generator], Any]
    truth: Callable[[Any], Any]

    def draw(self, seed: np.random.SeedSequence) -> Any:
        data = self.simulate(np.random.default_rng(seed))
        return running.checked_frame(data, "What simulate returns")

    def expected(self, data: Any) -> Floats:
        values = per_row(self.truth(take(data)), "What truth returns", len(data))
        if values is None:
            raise RselectError("truth returned None. It must give each row's expected response.")
        return values

    def grids(self, seed: np.random.SeedSequence) -> list[Grid]:
        """Try every procedure once, to check it and to fix the positions along its path."""
        data, grids, fits = self.draw(seed), [], {}
        for name, procedure in self.procedures.items():
            with blaming(f"Procedure {name!r}"):
                result = running.run(procedure, take(data), paths=True)
                running.require_named_columns(result)
                if result.design.family.name == "multinomial":
                    raise RselectError("A multinomial model has no single expected response.")
                fits[name] = result if isinstance(result, Fit) else result[-1]
                scoring.require_untransformed(fits[name], data)
                grids.append(None if isinstance(result, Fit) else _grid_of(result))
        scoring.common_truth(fits, data)
        return grids

    def once(
        self, seed: np.random.SeedSequence, grids: list[Grid], test: Any
    ) -> tuple[float, list[Floats]]:
        """One training set's noise, and each procedure's predictions: a column per position."""
        data, predictions = self.draw(seed), []
        for (name, procedure), grid in zip(self.procedures.items(), grids, strict=True):
            with blaming(f"Procedure {name!r}"):
                result = running.run(procedure, take(data), paths=grid is not None)
                coefficients = result.coefficients if grid is None else _along(result, *grid)
                rows = new_rows(result.design, coefficients.columns, test, None)
                link = coefficients.link(rows.x, rows.offset)
                if np.isnan(link).any():
                    raise RselectError("A test point lacks a value that its model needs.")
                predictions.append(result.design.family.mean(link))
        y = scoring.truth_of(result, data)[0]
        return float(np.nanmean((y - self.expected(data)) ** 2)), predictions


def _grid_of(path: Path) -> Grid:
    grid = path.candidates.cv_grid()
    name = next((name for name in ("lam", "fraction") if name in grid), "size")
    values = np.asarray(grid[name])
    if len(np.unique(values)) < len(values) or "l1_ratio" in grid:
        raise RselectError("Its path has more than one dimension. Fit one branch of it at a time.")
    return name, values


def _along(path: Path, name: str, values: Floats) -> Coefficients:
    """A path's models at the given positions."""
    if name == "lam" and np.array_equal(path.lambdas, values):
        return path.candidates.coefficients
    return Coefficients.stack([path.at(**{name: value}).coefficients for value in values.tolist()])


class _Spread:
    """The running mean and sum of squares of errors, by Welford's method."""

    count = 0
    mean: Any = 0.0
    squares: Any = 0.0

    def add(self, errors: Floats) -> None:
        self.count += 1
        step = errors - self.mean
        self.mean = self.mean + step / self.count
        self.squares = self.squares + step * (errors - self.mean)

    @property
    def is_constant(self) -> bool:
        return not self.squares.any()

    def parts(self, grid: Grid, noise: float) -> pd.DataFrame:
        """The mean error's square overstates the squared bias by variance / count: remove that."""
        total = (self.mean**2 + self.squares / self.count).mean(axis=0)
        variance = np.minimum(self.squares.mean(axis=0) / (self.count - 1), total)
        parts = dict(zip(PARTS, [total - variance, variance, noise, total + noise], strict=True))
        return pd.DataFrame(parts if grid is None else {grid[0]: grid[1], **parts})
