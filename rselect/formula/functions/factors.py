"""R's functions that make factors. Each fixes its levels on the training rows."""

import itertools
import math
from dataclasses import replace

import numpy as np

from rselect.errors import did_you_mean, listing
from rselect.formula import vectors
from rselect.formula.calls import Call, function, learn
from rselect.formula.vectors import Vector
from rselect.types import Bools, Floats

#: The most levels that ``cut`` or ``interaction`` may make.
MAX_LEVELS = 1_000_000
CONTRASTS = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly")


def _frozen(call: Call, x: Vector, part: int = 0, drop: bool = False) -> Vector:
    """An argument as a factor, in the levels that it had in training."""
    coded = vectors.as_factor(call.flat(x))
    keep_all = x.kind in ("factor", "ordered") and not drop
    levels = learn(
        call.state,
        f"levels {part}" if part else "levels",
        call.node,
        lambda: coded.levels if keep_all else vectors.used_levels(coded),
    )
    kind = "ordered" if x.kind == "ordered" else "factor"
    return Vector(kind, vectors.recode(coded, levels, call.node.text).data, levels)


def _listed(call: Call, vector: Vector) -> list[object]:
    """The values of an argument such as ``levels``, in order, without any that are missing."""
    coded = vectors.as_factor(call.flat(vector))
    return [coded.levels[code] for code in coded.data if code >= 0]


def _labelled(call: Call, coded: Vector, labels: Vector) -> Vector:
    names, count = _listed(call, labels), len(coded.levels)
    if len(names) == 1 and count > 1:
        names = [f"{vectors.label_of(names[0])}{k + 1}" for k in range(count)]
    if len(names) != count:
        call.fail(f"there are {count:,} levels but {len(names):,} labels.")
    return vectors.merge_levels(coded, names)


@function("factor", "ordered")
def _factor(
    call: Call,
    x: Vector,
    levels: Vector | None = None,
    labels: Vector | None = None,
    exclude: Vector | None = None,
    ordered: Vector | None = None,
) -> Vector:
    is_ordered = call.flag(ordered, "ordered", call.node.value == "ordered" or x.kind == "ordered")
    if levels is None:
        coded = _frozen(call, x, drop=True)
    else:
        wanted = tuple(_listed(call, levels))
        if len(set(map(vectors.label_of, wanted))) < len(wanted):
            call.fail("a level is given twice.")
        coded = vectors.recode(call.flat(x), wanted, None)
    # Even as NULL, exclude replaces the default, which is NA.
    if exclude is not None or "exclude" in call.node.keywords:
        unwanted = [] if exclude is None else vectors.as_factor(call.flat(exclude)).labels
        kept = tuple(level for level in coded.levels if vectors.label_of(level) not in unwanted)
        coded = vectors.recode(coded, kept, None)
        keeps_missing = levels is None and (exclude is None or not exclude.missing.any())
        if keeps_missing and call.learn(lambda: bool(x.missing.any())):
            coded = _with_missing_level(coded, x.missing)
    if labels is not None:
        coded = _labelled(call, coded, labels)
    return Vector("ordered" if is_ordered else "factor", coded.data, coded.levels)


@function("as.factor", "as.ordered", "droplevels")
def _as_factor(call: Call, x: Vector) -> Vector:
    coded = _frozen(call, x, drop=call.node.value != "as.factor")
    return replace(coded, kind="ordered") if call.node.value == "as.ordered" else coded


@function("addNA")
def _add_na(call: Call, x: Vector, ifany: Vector | None = None) -> Vector:
    """Missing values as a level. If there are none it is unused, so ``ifany`` changes nothing."""
    coded = _frozen(call, x)
    return _with_missing_level(coded, coded.missing)


def _with_missing_level(coded: Vector, missing: Bools) -> Vector:
    codes = np.where(missing, len(coded.levels), coded.data)
    return vectors.merge_levels(replace(coded, data=codes), (*coded.levels, "NA"))


@function("relevel")
def _relevel(call: Call, x: Vector, ref: Vector) -> Vector:
    if x.kind == "ordered" or not x.has_levels:
        call.fail("relevel() needs an unordered factor. Write relevel(factor(x), ref = '...').")
    coded = _frozen(call, x)
    labels = coded.labels
    if ref.has_levels:
        word, *others = call.words(ref, "ref")
        if others or word not in labels:
            hint = did_you_mean(word, labels)
            call.fail(f"ref must be one of the levels {listing(labels, 8)}, not {word!r}.{hint}")
        first = labels.index(word)
    else:
        first = call.whole(ref, "ref, unless it is a level in quotes,", 1, 1, len(labels)) - 1
    levels = coded.levels
    return vectors.recode(coded, (levels[first], *levels[:first], *levels[first + 1 :]), None)


@function("C")
def _with_contrasts(call: Call, object: Vector, contr: Vector | None = None) -> Vector:
    name = "" if contr is None else "contr." + call.words(contr, "contr")[0].removeprefix("contr.")
    if name and name not in CONTRASTS:
        call.fail(f"the contrasts must be one of {', '.join(CONTRASTS)}.")
    return replace(_frozen(call, object), contrasts=name)


@function("interaction")
def _interaction(
    call: Call,
    *columns: Vector,
    drop: Vector | None = None,
    sep: Vector | None = None,
    lex_order: Vector | None = None,
) -> Vector:
    parts = [_frozen(call, column, part + 1) for part, column in enumerate(columns)]
    if math.prod(len(part.levels) for part in parts) > MAX_LEVELS:
        call.fail(f"there would be more than {MAX_LEVELS:,} levels, which is the limit.")
    call.aligned(*(part.data for part in parts))
    joint = "." if sep is None else call.words(sep, "sep")[0]
    step = 1 if call.flag(lex_order, "lex.order") else -1  # by default the first varies fastest
    codes, missing = np.zeros(1, np.intp), np.zeros(1, bool)
    for part in parts[::step]:
        codes, missing = codes * len(part.levels) + part.data, missing | part.missing
    combinations = itertools.product(*(part.labels for part in parts[::step]))
    labels = [joint.join(words[::step]) for words in combinations]
    coded = vectors.merge_levels(Vector("factor", np.where(missing, -1, codes)), labels)
    return _frozen(call, coded, drop=True) if call.flag(drop, "drop") else coded


@function("cut")
def _cut(
    call: Call,
    x: Vector,
    breaks: Vector,
    labels: Vector | None = None,
    include_lowest: Vector | None = None,
    right: Vector | None = None,
    dig_lab: Vector | None = None,
    ordered_result: Vector | None = None,
) -> Vector:
    values = call.column(x)
    if len(breaks) == 1:
        count = call.whole(breaks, "the number of intervals", 2, 2, MAX_LEVELS)
        edges = call.learn(lambda: _even_edges(call, values, count))
    else:
        edges = np.sort(call.column(breaks))
    if not 2 <= len(edges) <= MAX_LEVELS + 1 or not (edges[1:] > edges[:-1]).all():
        call.fail("the breaks must be distinct, and not missing.")
    on_right = call.flag(right, "right", True)
    closed = call.flag(include_lowest, "include.lowest")
    last = len(edges) - 2
    codes = np.searchsorted(edges, values, side="left" if on_right else "right") - 1
    if closed:
        codes[values == edges[0 if on_right else -1]] = 0 if on_right else last
    codes[codes > last] = -1
    if labels is not None and labels.kind == "logical" and not call.flag(labels, "labels"):
        return vectors.number(np.where(codes < 0, np.nan, codes + 1))
    if labels is not None and len(labels) != last + 1:
        call.fail(f"there are {last + 1:,} intervals but {len(labels):,} labels.")
    names = _interval_names(edges, call.whole(dig_lab, "dig.lab", 3, 1, 22), on_right, closed)
    kind = "ordered" if call.flag(ordered_result, "ordered_result") else "factor"
    coded = Vector(kind, codes, tuple(names))
    return coded if labels is None else _labelled(call, coded, labels)


def _even_edges(call: Call, values: Floats, count: int) -> Floats:
    """Equal intervals over the range, the outer two widened by a thousandth of it."""
    present = call.present(values)
    if np.ptp(present) == 0:
        call.fail("the values are all equal, so they cannot be cut.")
    edges = np.linspace(present.min(), present.max(), count + 1)
    edges[[0, -1]] += np.array([-1, 1]) * np.ptp(present) / 1000
    return edges


def _interval_names(edges: Floats, least_digits: int, on_right: bool, closed: bool) -> list[str]:
    for digits in range(least_digits, max(12, least_digits) + 1):
        ends = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{k}" for k in range(1, len(edges))]
    ends = [" Inf" if end == "Inf" else end for end in ends]
    names = [f"({a},{b}]" if on_right else f"[{a},{b})" for a, b in itertools.pairwise(ends)]
    if closed and on_right:
        names[0] = "[" + names[0][1:]
    elif closed:
        names[-1] = names[-1][:-1] + "]"
    return names
