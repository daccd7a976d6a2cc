"""``scale``, ``poly``, ``bs`` and ``ns``: columns whose definition is learned in training."""

import functools
import itertools
from typing import Any

import numpy as np

from rselect.errors import warn
from rselect.formula import vectors
from rselect.formula.calls import Call, function
from rselect.formula.functions.maths import quantiles
from rselect.formula.vectors import Vector
from rselect.memory import require_memory
from rselect.types import Floats

MAX_DEGREE = 50
MAX_BASIS = 2000


def _numbered(matrix: Floats) -> Vector:
    return vectors.number(matrix, map(str, range(1, matrix.shape[1] + 1)))


@function("scale")
def _scale(
    call: Call, x: Vector, center: Vector | None = None, scale: Vector | None = None
) -> Vector:
    values = call.numbers(x)
    matrix = values if values.ndim == 2 else values[:, None]

    def choose(option: Vector | None, name: str, off: float, learned: list[Any]) -> Floats:
        if option is None or option.kind == "logical":
            return np.array(learned if call.flag(option, name, True) else [off] * len(learned))
        if len(option) != len(learned):
            call.fail(f"{name} must be TRUE, FALSE or a number for each column.")
        return call.column(option).copy()

    def measure() -> tuple[Floats, Floats]:
        columns = [call.present(column) for column in matrix.T]
        shift = choose(center, "center", 0.0, [c.mean(dtype=np.longdouble) for c in columns])
        shift = shift.astype(np.float64)
        squares = [
            np.sum((c - m) ** 2) / max(1, len(c) - 1) for c, m in zip(columns, shift, strict=True)
        ]
        spread = choose(scale, "scale", 1.0, list(np.sqrt(squares)))
        if not spread.all():
            call.fail("the values are all equal, so they cannot be scaled.")
        return shift, spread

    shift, spread = call.learn(measure)
    return vectors.number((matrix - shift) / spread, x.names)


@function("poly", "polym")
def _poly(
    call: Call, x: Vector, *more: Vector, degree: Vector | None = None, raw: Vector | None = None
) -> Vector:
    """Polynomials in one variable, or in several up to a total degree."""
    from_rows = sum(map(call.reads_rows, call.node.children))
    if len(more) == 1 and degree is None and from_rows < 2:
        degree, more = more[0], ()
    if any(len(other) != len(x) for other in more):
        call.fail("write the options by name, as in poly(x, degree = 2, raw = TRUE).")
    highest = call.whole(degree, "degree", 1, 1, MAX_DEGREE)
    blocks = [call.numbers(vector) for vector in (x, *more)]
    columns = [c for block in blocks for c in (block.T if block.ndim == 2 else [block])]
    if (highest + 1) ** len(columns) > 1_000_000:
        call.fail("there are too many variables for that degree.")
    require_memory(len(x) * highest * len(columns), call.node.text[:60])
    if call.flag(raw, "raw"):
        bases = [column[:, None] ** np.arange(1.0, highest + 1) for column in columns]
    else:
        recurrences = call.learn(lambda: [_recurrence(call, c, highest) for c in columns])
        bases = [_orthogonal(c, highest, *r) for c, r in zip(columns, recurrences, strict=True)]
    return _numbered(bases[0]) if len(bases) == 1 else _products(call, bases, highest)


def _recurrence(call: Call, values: Floats, degree: int) -> tuple[float, float, dict[str, Any]]:
    """The three-term recurrence of the orthogonal polynomials, on a scale that cannot overflow."""
    from formulaic.transforms import poly

    present = call.present(values)
    if len(np.unique(present[:1000])) <= degree and len(np.unique(present)) <= degree:
        call.fail("the degree must be less than the number of distinct values.")
    centre, spread = float(present.mean()), float(np.ptp(present))
    state: dict[str, Any] = {}
    poly((present - centre) / spread, degree=degree, _state=state)
    return centre, spread, state


def _orthogonal(values: Floats, degree: int, centre: float, spread: float, state: Any) -> Floats:
    from formulaic.transforms import poly

    return np.asarray(poly((values - centre) / spread, degree=degree, _state=state))


def _products(call: Call, bases: list[Floats], highest: int) -> Vector:
    every = itertools.product(range(highest + 1), repeat=len(bases))
    powers = [power[::-1] for power in every if 0 < sum(power) <= highest]
    require_memory(2 * len(bases[0]) * len(powers), call.node.text[:60])
    columns = [
        functools.reduce(np.multiply, [b[:, k - 1] for b, k in zip(bases, power, strict=True) if k])
        for power in powers
    ]
    return vectors.number(np.array(columns).T, [".".join(map(str, power)) for power in powers])


def _knots(
    call: Call, values: Floats, n_inner: int, knots: Vector | None, boundary: Vector | None
) -> tuple[Floats, Floats]:
    """The inner knots, by default at quantiles, and the two at the boundary."""
    present = call.present(values)
    ends = (
        np.array([present.min(), present.max()])
        if boundary is None
        else np.sort(call.column(boundary))
    )
    if len(ends) != 2 or not np.isfinite(ends).all() or ends[0] == ends[1]:
        call.fail("the boundary knots must be two different numbers.")
    if knots is not None:
        inner = np.sort(call.column(knots))
        if len(inner) > MAX_BASIS or not ((inner >= ends[0]) & (inner <= ends[1])).all():
            call.fail(f"there may be up to {MAX_BASIS:,} knots, from {ends[0]:g} to {ends[1]:g}.")
        return inner, ends
    inside = present[(present >= ends[0]) & (present <= ends[1])]
    if not len(inside):
        call.fail("no value lies between the boundary knots.")
    inner = quantiles(inside, np.linspace(0, 1, n_inner + 2)[1:-1])
    free = inner[(inner > ends[0]) & (inner < ends[1])]
    if len(free) < len(inner):  # ties put a quantile on the boundary; R moves it an eighth inward
        if not len(free):
            call.fail("so many values are tied that every knot is on the boundary. Give knots.")
        inner[inner == ends[0]] += (free[0] - ends[0]) / 8
        inner[inner == ends[1]] -= (ends[1] - free[-1]) / 8
    return inner, ends


def _splines(call: Call, n_rows: int, inner: Floats, ends: Floats, degree: int) -> Any:
    """All the B-splines on these knots, as one function of x."""
    from scipy.interpolate import BSpline

    size = len(inner) + degree + 1
    require_memory(2 * n_rows * size, call.node.text[:60])
    # A knot on the boundary adds a spline that is zero inside it, so that is left off.
    free = inner[(inner > ends[0]) & (inner < ends[1])]
    knots = np.concatenate([[ends[0]] * (degree + 1), free, [ends[1]] * (degree + 1)])
    return BSpline(
        knots, np.eye(len(free) + degree + 1, size, int(np.sum(inner == ends[0]))), degree
    )


@function("bs")
def _bs(
    call: Call,
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    degree: Vector | None = None,
    intercept: Vector | None = None,
    boundary_knots: Vector | None = None,
) -> Vector:
    values = call.column(x)
    power = call.whole(degree, "degree", 3, 1, MAX_DEGREE)
    full = call.flag(intercept, "intercept")
    n_inner = call.whole(df, "df", power + full, power + full, MAX_BASIS) - power - full
    inner, ends = call.learn(lambda: _knots(call, values, n_inner, knots, boundary_knots))
    if ((values < ends[0]) | (values > ends[1])).any():
        warn(f"In {call.node.text}, values outside {ends[0]:g} to {ends[1]:g} are extrapolated.")
    return _numbered(_splines(call, len(values), inner, ends, power)(values)[:, 0 if full else 1 :])


@function("ns")
def _ns(
    call: Call,
    x: Vector,
    df: Vector | None = None,
    knots: Vector | None = None,
    intercept: Vector | None = None,
    boundary_knots: Vector | None = None,
) -> Vector:
    """Cubic B-splines, combined to have no curvature at the boundary, and linear beyond it."""
    values = call.column(x)
    full = call.flag(intercept, "intercept")
    n_inner = call.whole(df, "df", 1 + full, 1 + full, MAX_BASIS) - 1 - full
    inner, ends = call.learn(lambda: _knots(call, values, n_inner, knots, boundary_knots))
    if np.isin(inner, ends).any():
        call.fail("the knots must lie strictly between the boundary knots.")
    splines = _splines(call, len(values), inner, ends, 3)
    nearest = np.clip(values, *ends)
    basis = splines(nearest)
    beyond = np.abs(values - nearest) > 0
    basis[beyond] += (values - nearest)[beyond, None] * splines(nearest[beyond], nu=1)
    first = 0 if full else 1
    rotation = np.linalg.qr(splines(ends, nu=2)[:, first:].T, mode="complete").Q
    return _numbered(basis[:, first:] @ rotation[:, 2:])
