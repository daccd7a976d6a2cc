"""The package's one error and one warning."""

import difflib
import inspect
import warnings
from collections.abc import Iterable, Sequence


class RselectError(ValueError):
    """Bad input. The message names the cause and what to do about it.

    Examples
    --------
    >>> import rselect as rs
    >>> try:
    ...     rs.lasso("mpg ~ weight", rs.datasets.load("mtcars"))
    ... except rs.RselectError as error:
    ...     print("weight" in str(error))
    True
    """


class RselectWarning(UserWarning):
    """The result is right, but may not be what was meant.

    Examples
    --------
    >>> import warnings
    >>> import rselect as rs
    >>> with warnings.catch_warnings(action="ignore", category=rs.RselectWarning):
    ...     fit = rs.lm("mpg ~ wt^2", rs.datasets.load("mtcars"))
    """


def warn(message: str) -> None:
    """Issue an RselectWarning that points at the user's line."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("rselect."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RselectWarning, stacklevel=level)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known name nearest to ``name``, or nothing if none is near."""
    by_folded_case = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded_case, n=1)
    return f" Did you mean {by_folded_case[nearest[0]]!r}?" if nearest else ""


def listing(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message: ``a, b, c and 7 more``."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
