"""Working out an expression's value on a table, by walking its tree.

Whatever depends on the rows as a whole (a mean, levels, knots) goes through ``learn``: it is
computed if the state lacks it, and reused otherwise. So one walk serves training and new data.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rselect.errors import RselectError, did_you_mean, warn
from rselect.formula import bases, basics, diagnosis, factors, maths, operators, vectors  # noqa: F401
from rselect.formula.calls import FUNCTIONS, SUMMARIES, Call, State, invoke, learn
from rselect.formula.columns import read_vector
from rselect.formula.syntax import Node, name_node
from rselect.formula.tables import Table
from rselect.formula.vectors import Vector

BUILT_IN: dict[str, Any] = {"pi": math.pi, "T": True, "F": False}
BUILT_IN |= {name: name for name in factors.CONTRASTS}
BUILT_IN |= {name.removeprefix("contr."): name for name in factors.CONTRASTS}

#: R's way to write what NumPy, pandas and patsy call by these names.
R_SPELLING = {
    "power": "I(x^2)",
    "pow": "I(x^2)",
    "square": "I(x^2)",
    "where": "ifelse(test, yes, no)",
    "maximum": "pmax(x, 0)",
    "minimum": "pmin(x, 0)",
    "clip": "pmin(pmax(x, low), high)",
    "std": "sd(x)",
    "ceil": "ceiling(x)",
    "ln": "log(x)",
    "isnan": "is.na(x)",
    "isna": "is.na(x)",
    "isin": "x %in% c(...)",
    "len": "length(x)",
    "int": "as.integer(x)",
    "float": "as.numeric(x)",
    "center": "scale(x, scale = FALSE)",
    "standardize": "scale(x)",
    "cr": "ns(x, df)",
    "Q": "the name in backticks",
    "Treatment": "relevel(factor(x), ref = '...')",
}
DESCRIPTIONS = {"number": "numbers", "logical": "True or False", "time": "dates or times"}
#: The functions and operators that can make a number into NaN.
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
                f"{node.text[:200]} has {len(vector):,} values, but the data has "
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
            return vectors.scalar(node.value)
        if node.kind == "group":
            return self.value(node.children[0])
        call = Call(node, self.state)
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

    def lookup(self, node: Node) -> Vector:
        """A column; failing that, a value from the context; failing that, one of R's own."""
        name = node.value
        position = self.table.find(name)
        if not self.training:
            if (
                name in self.context
                and not callable(self.context[name])
                and ("column", node.text) not in self.state
            ):
                return self.context[name]
            if position is None:
                raise diagnosis.unknown_name(name, self.table)
        if position is not None:
            return self.conform(node, self.table.column(position))
        if name in self.context and not callable(self.context[name]):
            vector = read_vector(self.context[name], f"context[{name!r}]")
            if len(vector) == self.table.n_rows > 1:
                return self.conform(node, vector)  # a column in all but name; new data must have it
        elif name in BUILT_IN:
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
            learn(self.state, "column", node, lambda: replace(vector, data=None, levels=levels))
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
        if callable(self.context.get(name)):
            return self.apply_own(call)
        if name not in FUNCTIONS:
            call.fail(_unknown_function(name, self.context))
        if name in SUMMARIES:
            return learn(
                self.state, "summary", call.node, lambda: invoke(call, self.arguments(call))
            )
        arguments = self.arguments(call)
        result = invoke(call, arguments)
        if name in PARTIAL and (lost := int(result.missing.sum())):
            lost -= sum(int(argument.missing.sum()) for argument in arguments if argument)
            if lost > 0:
                warn(f"{call.node.text} is undefined in {lost:,} rows, which count as missing.")
        return result

    def arguments(self, call: Call) -> list[Vector | None]:
        """The values of a call's arguments; None for NULL."""
        nodes = call.node.children
        return [None if node.text in ("NULL", "") else self.value(node) for node in nodes]

    def apply_own(self, call: Call) -> Vector:
        """Call a function from the context, on NumPy arrays that it is free to change."""
        name = call.node.value
        own = self.used[name] = self.context[name]
        values = map(self.to_python, self.arguments(call), call.node.children)
        given = list(zip(call.node.keywords, values, strict=True))
        try:
            result = own(*(v for key, v in given if not key), **{key: v for key, v in given if key})
        except Exception as error:
            raise RselectError(
                f"{call.node.text} raised {type(error).__name__}: {error}"
            ) from error
        vector = read_vector(result, f"The value of {call.node.text}")
        if len(vector) == 1 and self.training and self.table.n_rows > 1:
            return learn(self.state, "summary", call.node, lambda: vector)
        frozen = self.state.get(("summary", call.node.text))
        return vector if frozen is None else frozen.value

    def to_python(self, vector: Vector | None, node: Node) -> Any:
        """An argument as the user's function expects it: a column as an array, else as typed."""
        if vector is None:
            return None
        if vector.has_levels:
            array = np.array([*vector.levels, None], dtype=object)[vector.data]
        elif vector.kind == "logical" and not vector.missing.any():
            array = vector.data != 0
        else:
            array = vectors.numbers_in(vector).copy()
        is_column = any(("column", name_node(name).text) in self.state for name in node.names())
        if array.shape != (1,) or (is_column and self.table.n_rows == 1):
            return array
        value = array.item()
        return int(value) if isinstance(value, float) and value.is_integer() else value


def _unknown_function(name: str, context: Mapping[str, Any]) -> str:
    owner, _, last = name.rpartition(".")
    in_r = last.replace("arc", "a")
    spelling = R_SPELLING.get(last, f"{in_r}(x)" if in_r in FUNCTIONS else "")
    if spelling and owner not in ("as", "is", "contr"):
        return f"{name} is not R, and formulas are: write {spelling}."
    known = [*FUNCTIONS, *(str(key) for key, value in context.items() if callable(value))]
    return (
        f"there is no function {name!r}.{did_you_mean(name, known)} To use your own, pass "
        f"context={{{name!r}: function}}."
    )
