"""A guard on the user's own functions, which see only one partition at a time."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rselect.errors import RselectError


@dataclass(frozen=True)
class RowWise:
    """Calls a function, and again on each half of the rows, which must give the same values."""

    function: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """The function's value on all the rows."""
        n = max((len(v) for v in (*args, *kwargs.values()) if isinstance(v, np.ndarray)), default=0)

        def on(rows: slice) -> Any:
            def cut(value: Any) -> Any:
                is_column = isinstance(value, np.ndarray) and len(value) == n
                return deepcopy(value[rows] if is_column else value)

            return self.function(*map(cut, args), **{key: cut(v) for key, v in kwargs.items()})

        whole = on(slice(None))
        for half in (slice(n // 2), slice(n // 2, n)) if n > 1 and np.ndim(whole) else ():
            if not _same(np.asarray(whole)[half], np.asarray(on(half))):
                raise RselectError(
                    "a row's value depends on the other rows, but with Dask a function sees one "
                    "partition at a time. Compute it as a column of the data."
                )
        return whole


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    if first.shape != second.shape:
        return False
    if first.dtype.kind == second.dtype.kind == "f":
        return np.allclose(first, second, rtol=1e-12, atol=0, equal_nan=True)
    return bool(((first == second) | (pd.isna(first) & pd.isna(second))).all())


def guarded(context: Mapping[str, Any]) -> dict[str, Any]:
    """The context, with each function guarded."""
    return {name: RowWise(value) if callable(value) else value for name, value in context.items()}
