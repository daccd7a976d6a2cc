"""Checks on the arguments of public functions."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Collection
from typing import Any, ParamSpec, TypeVar

import numpy as np

from rselect.errors import RselectError, did_you_mean

P = ParamSpec("P")
R = TypeVar("R")

#: What R's functions call the arguments that have another name here.
R_ARGUMENTS = {
    "alpha": "l1_ratio",
    "lambda_": "lambdas",
    "nlambda": "n_lambdas",
    "nfolds": "folds",
    "foldid": "folds",
    "type_measure": "metric",
    "nvmax": "max_size",
    "ncomp": "max_size",
    "force_in": "keep",
    "s": "lam",
    "newdata": "new",
}


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Make an RselectError of a surplus argument, an unknown keyword or a MemoryError."""
    parameters = inspect.signature(function).parameters
    known = parameters.keys() - {"self"}
    positional = [name for name, each in parameters.items() if each.kind != each.KEYWORD_ONLY]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        if len(args) > len(positional):
            usage = [name if name in positional else f"{name}=" for name in parameters]
            usage = usage[1:] if "self" in parameters else usage
            raise RselectError(
                f"Too many arguments without a name. The call is {function.__name__}"
                f"({', '.join(usage)})."
            )
        for name in kwargs:
            if name not in known:
                hint = did_you_mean(R_ARGUMENTS.get(name, name), known)
                raise RselectError(f"{function.__name__}() has no option {name!r}.{hint}")
        try:
            return function(*args, **kwargs)
        except MemoryError as error:
            raise RselectError(
                f"{function.__name__}() needs more memory than is free. Give it less at a time."
            ) from error

    return checked


def choice(name: str, value: object, allowed: Collection[str]) -> str:
    """``value``, if it is one of the allowed words."""
    if isinstance(value, str) and value in allowed:
        return value
    words = ", ".join(repr(word) for word in allowed)
    hint = did_you_mean(value, allowed) if isinstance(value, str) else ""
    raise RselectError(f"{name} must be one of {words}, not {value!r}.{hint}")


def choice_in_any_case(name: str, value: object, allowed: Collection[str]) -> str:
    """``choice``, for words such as BIC that are as often written in capitals."""
    return choice(name, value.lower() if isinstance(value, str) else value, allowed)


def flag(name: str, value: object) -> bool:
    """``value``, if it is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise RselectError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """``value``, if it is a finite number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise RselectError(f"{name} must be a finite number, not {value!r}.")
    if not low <= float(value) <= high:
        limits = f"at least {low:.10g}" if high == math.inf else f"from {low:.10g} to {high:.10g}"
        raise RselectError(f"{name} must be {limits}, not {value}.")
    return float(value)


def whole(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """``value``, if it is a whole number from ``low`` to ``high``."""
    if not number(name, value, low, high).is_integer():
        raise RselectError(f"{name} must be a whole number, not {value}.")
    return int(value)
