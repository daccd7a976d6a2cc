"""Working out an expression's value on a table, by walking its tree.

Whatever depends on the rows as a whole (a mean, levels, knots) goes through ``learn``: it is
computed if the state lacks it, and reused otherwise. So one walk serves training and new data.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rselect.errors import RselectError, warn
from rselect.formula import diagnosis, operators, vectors
from rselect.formula.calls import FUNCTIONS, SUMMARIES, Call, Learned, State, invoke, learn
from rselect.formula.columns import read_vector
from rselect.formula.functions.own import call_own, is_row_wise, unknown_function
from rselect.formula.response import check_alignment
from rselect.formula.syntax import Node
from rselect.formula.tables import Table
from rselect.formula.vectors import Vector

BUILT_IN = {"pi": math.pi, "T": True, "F": False}
DESCRIPTIONS = {"number": "numbers", "logical": "True or False", "time": "dates or times"}
#: The functions that can make a number into NaN.
PARTIAL = {"log", "logb", "log2", "log10", "log1p", "sqrt", "asin", "acos", "acosh", "atanh"}


class Evaluator:
    """Gives values to the expressions of one formula on one table."""

    def __init__(
        self, table: Table, state: State, context: Mapping[str, Any], training: bool
    ) -> None:
        self.table = table
        self.state = state
        self.context = context
        self.training = training
        #: The part of the context that the formula has named, safe to keep.
        self.used: dict[str, Any] = {}
        self.cache: dict[Node, Vector] = {}

    def variable(self, node: Node) -> Vector:
        """The value of a whole variable, which has an entry for each row."""
        with np.errstate(all="ignore"):
            vector = self.value(node)
        if len(vector) != self.table.n_rows:
            raise RselectError(
                f"{node.text[:200]} has length {len(vector):,}, but the data has "
                f"{self.table.n_rows:,} rows. A variable needs one value for each row."
            )
        if vector.data.ndim == 2 and vector.data.shape[1] == 1:
            return Vector(vector.kind, vector.data[:, 0])
        return vector

    def value(self, node: Node) -> Vector:
        """The value of any expression."""
        if node.kind == "name":
            if node not in self.cache:
                self.cache[node] = self.lookup(node)
            return self.cache[node]
        if node.kind == "constant" and node.value is not None:
            return vectors.logical(math.nan) if node.text == "NA" else vectors.scalar(node.value)
        if node.kind == "group":
            return self.value(node.children[0])
        call = Call(node, self.state, self.diagnose)
        if node.kind == "unary":
            return operators.unary(call, node.value, self.value(node.children[0]))
        if node.kind == "chain":
            result = self.value(node.children[0])
            for symbol, operand in zip(node.value, node.children[1:], strict=True):
                result = operators.binary(call, symbol, result, self.value(operand))
            return result
        if node.kind == "call":
            return self.apply(call)
        raise RselectError(
            f"{node.text} cannot be used as a value. '.' stands for the other columns only "
            "among the terms on the right side, outside any function."
        )

    def diagnose(self, vector: Vector) -> None:
        """Name the stray cells, if this is a column of numbers that was read as text."""
        for node, column in self.cache.items():
            if column is vector and vector.kind == "text":
                diagnosis.check_not_numbers(node.value, vector, self.table)

    def lookup(self, node: Node) -> Vector:
        """A column; failing that, a value from the context; failing that, one of R's own."""
        name = node.value
        given = self.context.get(name)
        if not self.training and isinstance(given, Vector):
            return given
        if (position := self.table.find(name)) is not None:
            return self.conform(node, self.table.column(position))
        if self.training and given is not None and not callable(given):
            vector = read_vector(given, f"context[{name!r}]")
            if len(vector) == self.table.n_rows > 1:  # a column, which new data must have too
                check_alignment(given, f"context[{name!r}]", self.table.labels)
                return self.conform(node, vector)
        elif self.training and name in BUILT_IN:
            vector = vectors.scalar(BUILT_IN[name])
        else:
            raise diagnosis.unknown_name(name, self.table, map(str, self.context))
        self.used[name] = replace(vector, data=vector.data.copy())
        return self.used[name]

    def conform(self, node: Node, vector: Vector) -> Vector:
        """A column as the type that it had in training."""
        key = ("column", node.text)
        if self.training and key not in self.state:
            levels = () if vector.kind == "text" else vector.levels
            empty = Vector(vector.kind, None, levels, unit=vector.unit, portable=vector.portable)
            self.state[key] = Learned("column", node, empty)
            return vector
        trained = self.state[key].value if key in self.state else Vector("number", None)
        if trained.kind in ("factor", "ordered"):
            codes = vectors.recode(vector, trained.levels, node.text).data
            return replace(trained, data=codes)
        if trained.kind == vector.kind:
            return replace(vector, unit=trained.unit) if vector.kind == "time" else vector
        if vector.missing.all():
            return replace(trained, data=np.full(len(vector), -1 if trained.has_levels else np.nan))
        if trained.has_levels and vector.has_levels:
            return vectors.as_text(vector)
        if vector.kind == "text" and trained.kind == "number":
            diagnosis.check_not_numbers(node.value, vector, self.table)
        was, now = (DESCRIPTIONS.get(v.kind, "text or categories") for v in (trained, vector))
        raise RselectError(
            f"The column {node.value!r} held {was} when the model was fitted, but holds {now} in "
            "the new data. Convert it to the same type."
        )

    def apply(self, call: Call) -> Vector:
        """The value of a call of the user's function or of R's."""
        name = call.node.value
        if (frozen := self.state.get(("summary", call.node.text))) is not None:
            return frozen.value
        if callable(self.context.get(name)):
            return self.apply_own(call)
        if name not in FUNCTIONS:
            call.fail(unknown_function(name, self.context))
        arguments = self.arguments(call)
        result = invoke(call, arguments)
        if name in PARTIAL:
            _warn_if_undefined(call, arguments, result)
        if name in SUMMARIES or (name == "[" and len(arguments) == 2):
            learn(self.state, "summary", call.node, lambda: result)
        return result

    def apply_own(self, call: Call) -> Vector:
        """The value of the user's function. A summary is frozen; the rest must go row by row."""
        name = call.node.value
        if not self.training and ("across rows", call.node.text) in self.state:
            call.fail(
                "a row's value depends on the other rows, so it would mean something else on new "
                f"data. Pass what it learns as an argument, as in {name}(x, mean(x)), or compute "
                "it as a column of the data."
            )
        own, arguments = self.context[name], self.arguments(call)
        self.used[name] = own
        result = call_own(call, own, arguments)
        if self.training and self.table.n_rows > 1:
            if len(result) != self.table.n_rows:
                learn(self.state, "summary", call.node, lambda: result)
            elif not is_row_wise(call, own, arguments, result):
                learn(self.state, "across rows", call.node, lambda: None)
        return result

    def arguments(self, call: Call) -> list[Vector | None]:
        """The values of a call's arguments; None for NULL."""
        nodes = call.node.children
        if call.node.value == "C" and len(nodes) == 2 and nodes[1].kind == "name":
            return [self.value(nodes[0]), vectors.scalar(nodes[1].value)]  # as in C(f, contr.sum)
        return [None if node.text in ("NULL", "") else self.value(node) for node in nodes]


def _warn_if_undefined(call: Call, arguments: list[Vector | None], result: Vector) -> None:
    """R's "NaNs produced"."""
    if lost := int(result.missing.sum()):
        lost -= sum(int(given.missing.sum()) for given in arguments if given is not None)
    if lost > 0:
        warn(f"{call.node.text} is undefined in {lost:,} of the rows, which count as missing.")
