"""Learning a formula's levels, centres and bases from all partitions.

Each partition reduces the arguments of a call such as ``factor(k)`` or ``scale(x)`` to a sketch.
The merged sketch gives a few values from which the function learns just what it would from all
rows. A pass reads only the columns concerned, and there is one for each depth of such calls.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NoReturn

import dask
import numpy as np
import pandas as pd

from rselect.dask.reduction import reduce_tree
from rselect.dask.sketch import Sketch, distinct_rows, each_level_once, stacked
from rselect.errors import RselectError
from rselect.formula import vectors
from rselect.formula.calls import SUMMARIES, Call, Learned, State, invoke
from rselect.formula.evaluator import Evaluator
from rselect.formula.syntax import Node, name_node
from rselect.formula.tables import read_table
from rselect.formula.vectors import Vector

#: The functions that learn from the rows, by what they need to know of them.
NEED_LEVELS = {"factor", "ordered", "as.factor", "as.ordered", "droplevels", "addNA", "relevel"}
NEED_LEVELS |= {"C", "interaction"}
NEED_CODES = {"as.numeric", "as.double", "as.integer"}
NEED_ENDS = {"min", "max", "range", "cut", "bs", "ns"}
NEED_SPREAD = {"mean", "sd", "var", "scale"}
NEED_MOMENTS = {"poly", "polym"}
LEARNERS = NEED_LEVELS | NEED_CODES | NEED_ENDS | NEED_SPREAD | NEED_MOMENTS

MOST_DEGREE = 12
PLACEHOLDER = Node("constant", "0", 0.0)
TRUE = ("TRUE", "T", "True")

#: For a column or a call: its distinct values, or a Sketch of each argument that reads the rows.
Findings = dict[Node, list[Any]]


def refuse(node: Node, advice: str = "Compute it first, and put the result in.") -> NoReturn:
    """Refuse an expression that cannot be learned a partition at a time."""
    raise RselectError(
        f"{node.text} needs all the rows in memory, so it cannot be used with Dask. {advice}"
    )


class Survey:
    """Fills ``state`` for some of a formula's variables."""

    def __init__(self, data: Any, empty: pd.DataFrame, context: Mapping[str, Any]) -> None:
        self.data, self.empty, self.context = data, empty, context
        self.table = read_table(empty)
        self.state: State = {}

    def learn(self, variables: list[Node]) -> State:
        """Everything that they take from the rows, with a guess at the levels that they use."""
        calls = list(dict.fromkeys(c for node in variables for c in self.learners(node)))
        for call in calls:
            _check_options(call)
        names = dict.fromkeys(name for node in variables for name in self.columns_in(node))
        pending = [node for node in map(name_node, names) if not self.is_known(node)] + calls
        while pending:
            ready = [node for node in pending if not _contains(node, set(pending))]
            for node, found in self.read(ready).items():
                (self.learn_column if node.kind == "name" else self.learn_call)(node, found)
            pending = [node for node in pending if node not in ready]
        for node in variables:
            self.guess_levels(node)
        return self.state

    def columns_in(self, node: Node) -> list[str]:
        """The data's columns that an expression names."""
        return [name for name in node.names() if name in self.table.positions]

    def learners(self, node: Node) -> Iterator[Node]:
        """The calls within an expression that learn from the rows."""
        for child in node.children:
            yield from self.learners(child)
        if node.kind != "call" or callable(self.context.get(node.value)):
            return
        if not any(_varies(child, self.evaluator({})) for child in node.children):
            return
        if node.value in LEARNERS and _option(node, "raw") not in TRUE:
            yield node
        elif node.value in SUMMARIES:
            refuse(node)

    def is_known(self, column: Node) -> bool:
        """Whether its dtype says all that there is to learn of a column."""
        values = self.empty.iloc[:, self.table.positions[column.value]]
        if isinstance(values.dtype, pd.CategoricalDtype):
            return self.data[values.name].cat.known
        return values.dtype.kind in "fiub"

    def evaluator(self, state: State) -> Evaluator:
        """An evaluator on no rows."""
        return Evaluator(self.table, state, self.context, training=True)

    def read(self, nodes: list[Node]) -> Findings:
        """One pass over the columns that these expressions name."""
        used = sorted({self.table.positions[c] for node in nodes for c in self.columns_in(node)})
        parts = self.data[self.empty.columns[used].tolist()].to_delayed()
        shared = dask.delayed((nodes, dict(self.state), self.context), traverse=False)
        return reduce_tree([dask.delayed(_look)(part, shared) for part in parts], _merge, fan_in=64)

    def learn_column(self, node: Node, found: list[Any]) -> None:
        """Fix a column's type, and expect the levels that it has anywhere."""
        [vector] = found
        kind = replace(vector, data=None, levels=() if vector.kind == "text" else vector.levels)
        self.state["column", node.text] = Learned("column", node, kind)
        if vector.has_levels:
            self.expect(node, vectors.used_levels(vector))

    def learn_call(self, node: Node, found: list[Any]) -> None:
        """Make a call on values that stand in for all the rows."""
        if node.value in NEED_CODES and not found[0].has_levels:
            return
        evaluator = self.evaluator(dict(self.state))
        constant = [PLACEHOLDER if _varies(child, evaluator) else child for child in node.children]
        call = Call(node, self.state, evaluator.diagnose)
        arguments = evaluator.arguments(replace(call, node=replace(node, children=tuple(constant))))
        stand_ins = iter(_stand_ins(node.value, found))
        for position, child in enumerate(node.children):
            if _varies(child, evaluator):
                arguments[position] = next(stand_ins)
        degree = (
            arguments[-1]
            if node.value in NEED_MOMENTS and constant[-1] is not PLACEHOLDER
            else None
        )
        if degree is not None and (degree.data > MOST_DEGREE).any():
            refuse(node, f"The highest degree that can be is {MOST_DEGREE}.")
        result = invoke(call, arguments)
        learned = self.state.get((node.value, node.text))
        if node.value in SUMMARIES:
            self.state["summary", node.text] = Learned("summary", node, result)
        elif node.value in NEED_MOMENTS and learned:
            _weigh_recurrences(learned.value, found)
        elif node.value in ("bs", "ns") and learned:
            inner_knots = learned.value[0]
            if len(inner_knots) and _option(node, "knots", 2) in (None, "NULL"):
                refuse(node, "Its knots are quantiles: give them with knots = c(...).")

    def expect(self, node: Node, levels: tuple[Any, ...]) -> None:
        """Guess a variable's levels. The main pass finds out whether complete rows have them."""
        self.state.setdefault(("used levels", node.text), Learned("used levels", node, levels))

    def guess_levels(self, node: Node) -> None:
        """Expect every level that a factor could have."""
        if not any(callable(self.context.get(name)) for name in node.functions()):
            with np.errstate(all="ignore"):
                vector = self.evaluator(dict(self.state)).value(node)
            if vector.has_levels:
                self.expect(node, vector.levels)


def _varies(node: Node, evaluator: Evaluator) -> bool:
    """Whether an expression has a value for each row, as ``x`` has and ``mean(x)`` has not."""
    if node.kind == "name":
        return node.value in evaluator.table.positions
    is_summary = node.kind == "call" and node.value in SUMMARIES
    return not is_summary and any(_varies(child, evaluator) for child in node.children)


def _contains(node: Node, nodes: set[Node]) -> bool:
    """Whether any of these must be learned first."""
    return any(child in nodes or _contains(child, nodes) for child in node.children)


def _option(node: Node, name: str, position: int = -1) -> str | None:
    """The text of a call's argument, given by the start of its name or by position."""
    for place, (keyword, child) in enumerate(zip(node.keywords, node.children, strict=True)):
        if name.startswith(keyword.lower()) if keyword else place == position:
            return child.text
    return None


def _check_options(node: Node) -> None:
    """Refuse the options under which a function needs more than its sketch."""
    if node.value == "mean" and _option(node, "trim", 1):
        refuse(node)
    centred = _option(node, "center", 1) in (None, *TRUE)
    if node.value == "scale" and not centred and _option(node, "scale", 2) in (None, *TRUE):
        refuse(node, "Give scale = as a number too.")


def _look(part: pd.DataFrame, shared: tuple[list[Node], State, Mapping[str, Any]]) -> Findings:
    """One partition's findings."""
    nodes, state, context = shared
    evaluator = Evaluator(read_table(part), dict(state), context, training=True)
    findings = {}
    for node in nodes:
        call = Call(node, evaluator.state, evaluator.diagnose)
        with np.errstate(all="ignore"):
            children = [node] if node.kind == "name" else node.children
            values = [evaluator.value(c) for c in children if _varies(c, evaluator)]
        if node.kind == "name" or node.value in NEED_CODES:
            found: list[Any] = [_levels_only(call.flat(values[0]))]
        elif node.value in NEED_LEVELS:
            found = distinct_rows([call.flat(vector) for vector in values], node.text)
        else:
            size = MOST_DEGREE + 1 if node.value in NEED_MOMENTS else 2
            found = [Sketch.of(call.column(vector), size) for vector in values]
        findings[node] = found
    return findings


def _levels_only(vector: Vector) -> Vector:
    """A vector's distinct values if it has levels; otherwise just one, to show its kind."""
    if vector.has_levels:
        return each_level_once(vector)
    return vector.take(np.flatnonzero(~vector.missing)[:1])


def _merge(first: Findings, second: Findings) -> Findings:
    merged = {}
    for node, found in first.items():
        pairs = zip(found, second[node], strict=True)
        if isinstance(found[0], Sketch):
            merged[node] = [one.merge(other) for one, other in pairs]
        elif node.kind == "name" or node.value in NEED_CODES:
            merged[node] = [_levels_only(stacked(*pair, node.text)) for pair in pairs]
        else:
            merged[node] = distinct_rows([stacked(*pair, node.text) for pair in pairs], node.text)
    return merged


def _stand_ins(function: str, found: list[Any]) -> list[Vector]:
    """A few values for each argument, from which the function learns what it would from all."""
    if not isinstance(found[0], Sketch):
        return found
    if function in NEED_MOMENTS:
        values = [np.resize(sketch.points, MOST_DEGREE + 1) for sketch in found]
    else:
        values = [s.ends if function in NEED_ENDS else s.same_spread() for s in found]
    others = np.concatenate([sketch.others for sketch in found])
    return [vectors.number(np.append(some, others)) for some in values]


def _weigh_recurrences(recurrences: list[Any], sketches: list[Sketch]) -> None:
    """``poly`` took the sketch's points to be single rows. Give them their weights."""
    for (centre, spread, state), sketch in zip(recurrences, sketches, strict=True):
        centres, links = sketch.recurrence(centre, spread, len(state["norms2"]))
        state["alpha"] = dict(enumerate(centres))
        state["norms2"] = dict(enumerate(np.cumprod([sketch.weights.sum(), *links**2])))
