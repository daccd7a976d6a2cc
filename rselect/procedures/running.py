"""Running the user's procedures on parts of their data, on several cores, with a progress bar."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd

from rselect.design.arrays import ArraySchema
from rselect.errors import RselectError
from rselect.options import whole
from rselect.results.fit import Fit
from rselect.results.path import Path
from rselect.types import Ints

Procedure: TypeAlias = Callable[[Any], Any]

EXAMPLE = 'lambda d: rs.lasso("y ~ .", d).cv().select()'
IGNORED_ITS_DATA = (
    f"It ignored the rows that it was given. Fit the function's argument, as in {EXAMPLE}"
)
MOST_RUNS = 1_000_000
#: Work that ends sooner than this shows no progress bar.
QUIET_SECONDS = 2


def checked_procedure(procedure: Any, what: str = "The procedure") -> Procedure:
    """``procedure``, if it is a function."""
    if not callable(procedure):
        raise RselectError(
            f"{what} is a {type(procedure).__name__}, but must be a function from a data frame "
            f"to a Fit, so that it can be run again on other rows: {EXAMPLE}"
        )
    return procedure


def checked_procedures(procedures: Any) -> dict[Any, Procedure]:
    """A copy of ``procedures``, if it maps names to functions."""
    if not isinstance(procedures, Mapping) or not procedures:
        raise RselectError(f'procedures must be a dict of functions: {{"lasso": {EXAMPLE}}}')
    return {name: checked_procedure(f, f"Procedure {name!r}") for name, f in procedures.items()}


def checked_frame(data: Any, what: str) -> Any:
    """``data``, if it is a data frame in memory with some rows; a dict of columns becomes one."""
    if isinstance(data, Mapping):
        try:
            data = pd.DataFrame(dict(data))
        except ValueError as error:
            raise RselectError(f"{what} is not a table: {error}.") from error
    if not nw.dependencies.is_into_dataframe(data):
        kind = f"{type(data).__module__.partition('.')[0]}.{type(data).__name__}"
        raise RselectError(f"{what} must be a data frame in memory, not a {kind}.")
    if len(data) == 0:
        raise RselectError(f"{what} has no rows.")
    return data


def take(data: Any, rows: Ints | None = None) -> Any:
    """A copy of some rows, or all, as the same kind of frame. A procedure may edit it."""
    rows = np.arange(len(data)) if rows is None else rows
    if isinstance(data, pd.DataFrame):
        return data.take(rows)
    return nw.from_native(data, eager_only=True)[rows].to_native()


@contextmanager
def blaming(who: str) -> Iterator[None]:
    """Say where an error arose. The user's own errors keep their type."""
    try:
        yield
    except RselectError as error:
        raise RselectError(f"{who}: {error}") from error
    except Exception as error:
        error.add_note(f"{who} raised this.")
        raise


def run(procedure: Procedure, data: Any, paths: bool = False) -> Any:
    """The procedure's Fit on ``data``, or its Path if ``paths`` are welcome."""
    result = procedure(data)
    if not isinstance(result, Fit | Path if paths else Fit):
        advice = "End it with select() or at()." if hasattr(result, "select") else EXAMPLE
        raise RselectError(f"It returned a {type(result).__name__}, not a Fit. {advice}")
    return result


def require_named_columns(result: Fit | Path) -> None:
    """Raise unless the result can find its columns in a data frame."""
    if isinstance(result.design.schema, ArraySchema):
        raise RselectError(
            "It fitted an array, so its model cannot predict from a data frame. "
            "Fit with a formula, or keep X a data frame."
        )


def require_given_rows(fit: Fit, given: int, everything: Any) -> None:
    """Raise if a procedure that was given some rows fitted the user's whole frame instead."""
    if given < len(everything) and has_rows_of(fit, everything):
        raise RselectError(IGNORED_ITS_DATA)


def has_rows_of(fit: Fit, data: Any) -> bool:
    """Whether the fit's input had the same rows as ``data``."""
    rows = fit.design.rows
    if rows.n_input != len(data):
        return False
    if not isinstance(data, pd.DataFrame):
        return True
    return data.index.equals(pd.RangeIndex(len(data)) if rows.labels is None else rows.labels)


def complete_rows(fit: Fit, data: Any) -> Ints:
    """The rows of ``data`` that the fit used; all, if the procedure picked rows itself."""
    kept = fit.design.rows.kept
    return kept if kept is not None and has_rows_of(fit, data) else np.arange(len(data))


def run_all(
    function: Callable[..., Any], tasks: Iterable[tuple], total: int, n_jobs: int | None, unit: str
) -> Iterator[Any]:
    """``function(*task)`` for each task, in order. Tasks are drawn here, so n_jobs changes none."""
    from joblib import Parallel, delayed
    from tqdm import tqdm

    if n_jobs is not None:
        n_jobs = min(whole("n_jobs", n_jobs, -1024, 1024), total)
    if n_jobs == 0:
        raise RselectError("n_jobs cannot be 0. Give a number of processes, or -1 for every core.")
    results = Parallel(n_jobs, return_as="generator")(delayed(function)(*task) for task in tasks)
    with tqdm(results, total=total, unit=unit, delay=QUIET_SECONDS, leave=False) as bar:
        yield from bar
