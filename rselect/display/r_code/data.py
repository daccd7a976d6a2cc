"""The start of every script: the data with its types, the formula, the matrix and the folds."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from rselect.design.arrays import ArraySchema
from rselect.design.design import Design
from rselect.display.r_code.language import call, literal, refuse, snippet, vector
from rselect.formula.parser import parse_formula
from rselect.formula.schema import FormulaSchema
from rselect.formula.syntax import Node, quote_name
from rselect.formula.vectors import DAY, Vector, label_of
from rselect.results.folds import Folds
from rselect.types import Floats

#: Up to this many columns are picked by name, so that a stray one is not swept in by ``.``.
MOST_LISTED = 200
#: Functions that take text here, but need a factor in R.
NEED_FACTOR = ("relevel", "C", "droplevels", "as.numeric", "as.double", "as.integer")


def read_data(design: Design, file: str) -> list[str]:
    """Lines that leave the data in ``d`` and the formula in ``f``."""
    schema = design.schema
    if type(design) is not Design:
        refuse("R needs the rows in memory. Fit on data.compute(), if it is small enough.")
    if isinstance(schema, ArraySchema):
        lines = [
            "# First, in Python: pd.DataFrame(X).assign(y=y).to_csv(file, index=False)",
            f"d <- read.csv({literal(file)})",
            f'names(d) <- c(paste0("V", 1:{design.p}), "y")',
        ]
    else:
        assert isinstance(schema, FormulaSchema)
        lines = _read_table(schema, file)
    response = _response_column(design)
    has_classes = schema.response.levels is not None  # and not numbers that stand for them
    if response is not None and design.levels and has_classes:
        lines.append(_factor(response, design.levels, ordered=False))
    for name, values in _per_row(design).items():
        lines.append(f"{name} <- {vector(_on_input_rows(design, values))}")
    return [*lines, f"f <- {formula(design)}"]


def _read_table(schema: FormulaSchema, file: str) -> list[str]:
    columns = [str(name) for name in schema.expanded.columns]
    kinds = {item.node.value: item.value for item in schema.state.values() if item.kind == "column"}
    if not kinds.keys() <= set(columns):
        refuse("the formula takes a column from context=. Put it in the data.")
    levels = {
        name: schema.levels.get(quote_name(name), kind.levels) for name, kind in kinds.items()
    }
    texts = [
        name
        for name, kind in kinds.items()
        if kind.has_levels and not all(isinstance(v, numbers.Real) for v in levels[name] or [""])
    ]
    blanks = [""] if any("NA" in labels for labels in levels.values()) else ["", "NA"]
    classes = call("c", *(f'{literal(name)} = "character"' for name in texts)) if texts else None
    options = {"check_names": "FALSE", "na_strings": vector(blanks), "colClasses": classes}
    saved = "data" if schema.text is not None else "X.assign(response=y)"
    lines = [
        f"# First, in Python: {saved}.to_csv(file, index=False)",
        f"d <- {call('read.csv', literal(file), **options, encoding=literal('UTF-8'))}",
    ]
    if schema.text is None:
        lines.append(f"names(d)[ncol(d)] <- {literal(_unused('y', columns))}")
    elif (
        len(columns) <= MOST_LISTED and all(columns) and _has_dot(parse_formula(schema.text).right)
    ):
        lines.append(f"d <- d[{vector(columns)}]")
    as_factors = _used_as_factors(schema)
    for name, kind in kinds.items():
        if not kind.portable:
            refuse(f"R would misread the spans or time zones in {name}. Convert it to numbers.")
        if kind.kind == "time":
            function = "as.Date({})" if kind.unit == DAY else 'as.POSIXct({}, tz = "UTC")'
            lines.append(f"{_column(name)} <- {function.format(_column(name))}")
        elif kind.kind == "logical":
            lines.append(f"{_column(name)} <- as.logical({_column(name)})")
        elif kind.kind in ("factor", "ordered"):
            lines.append(_factor(name, kind.levels, kind.kind == "ordered"))
        elif kind.kind == "text" and name in as_factors:
            lines.append(_factor(name, as_factors[name], ordered=False))
        elif kind.kind == "text" and not _sorts_alike_everywhere(levels[name]):
            lines.append(_factor(name, levels[name], ordered=False))
    nodes = schema.expanded.expressions
    if any({"bs", "ns"} & set(node.functions()) for node in nodes):
        lines.append("library(splines)")
    if schema.context:
        constants = (f"{quote_name(k)} = {_constant(k, v)}" for k, v in schema.context.items())
        lines.append(f"constants <- {call('list', *constants)}")
    return lines


def _used_as_factors(schema: FormulaSchema) -> dict[str, tuple[Any, ...]]:
    """The levels of each column that is given to a function which needs a factor."""
    return {
        child.value: item.value
        for item in schema.state.values()
        if item.kind == "levels" and any(map(item.node.calls, NEED_FACTOR))
        for child in item.node.children
        if child.kind == "name"
    }


def _has_dot(node: Node) -> bool:
    return node.kind == "dot" or any(map(_has_dot, node.children))


def _sorts_alike_everywhere(levels: tuple[Any, ...]) -> bool:
    """Whether R finds this order whatever its locale."""
    return list(levels) == sorted(levels) and all(v.isascii() and v.isalnum() for v in levels)


def _column(name: str) -> str:
    return f"d${quote_name(name)}"


def _factor(name: str, levels: Iterable[Any], ordered: bool) -> str:
    values = [v if isinstance(v, numbers.Real) else label_of(v) for v in levels]
    is_logical = all(isinstance(value, bool | np.bool_) for value in values)
    column = f"as.logical({_column(name)})" if is_logical else _column(name)
    made = call("ordered" if ordered else "factor", column, levels=vector(values))
    return f"{_column(name)} <- {made}"


def _constant(name: str, value: object) -> str:
    if not isinstance(value, Vector) or value.data.ndim != 1 or value.kind == "time":
        refuse(f"the formula uses {name} from context=, which exists only in Python.")
    if value.has_levels:
        return vector(np.nan if code < 0 else value.labels[code] for code in value.data)
    values = vector(value.data)
    return f"as.logical({values})" if value.kind == "logical" else values


def _unused(name: str, taken: Iterable[str]) -> str:
    """R looks for a name among the columns first, so the script's must differ from them."""
    taken = set(taken)
    while name in taken:
        name += "."
    return name


def local_name(design: Design, name: str) -> str:
    """A name for one of the script's own vectors, which ``lm`` will not take for a column."""
    schema = design.schema
    if not isinstance(schema, FormulaSchema):
        return name
    return _unused(name, [*schema.expanded.columns, *schema.context])


def _has_formula(design: Design) -> bool:
    return isinstance(design.schema, FormulaSchema) and design.schema.text is not None


def _response_column(design: Design) -> str | None:
    """The response's column in ``d``, unless it is an expression."""
    if not _has_formula(design):
        return local_name(design, "y")
    left = parse_formula(design.schema.formula()).left
    return left.value if left is not None and left.kind == "name" else None


def formula(design: Design, terms: Iterable[int] | None = None) -> str:
    """The formula, or one for some of its terms, as R would print it: never as it was typed."""
    if _has_formula(design) or terms is not None:
        left, right = parse_formula(design.schema.formula(terms))
        assert left is not None
        response, text = left.text, right.text
        if left.kind != "name" and design.levels and isinstance(design.levels[0], str):
            response = f"factor({response}, {vector(design.levels)})"  # R's glm takes no text
    else:
        text = "." if design.intercept else ". - 1"
    if not _has_formula(design):
        response = str(_response_column(design))
    has_constants = bool(getattr(design.schema, "context", None))
    return f"with(constants, {response} ~ {text})" if has_constants else f"{response} ~ {text}"


def _per_row(design: Design) -> dict[str, Floats]:
    """The weights and the offset that were not part of the formula, under their names in R."""
    given = {}
    if design.weights is not None:
        trials = 1.0 if design.trials is None else design.trials
        weights = np.divide(design.weights, trials, np.ones(len(design.y)), where=trials != 0)
        if (weights != 1).any():
            given["row_weights"] = weights
    if design.schema.needs_offset and design.offset is not None:
        if isinstance(design.schema, FormulaSchema) and design.schema.expanded.offsets:
            refuse("there is both an offset() term and offset=. Write both in the formula.")
        given["row_offset"] = design.offset
    return {local_name(design, name): values for name, values in given.items()}


def _on_input_rows(design: Design, values: Floats) -> Floats:
    spread = np.full(design.rows.n_input, np.nan)
    spread[slice(None) if design.rows.kept is None else design.rows.kept] = values
    return spread


def row_arguments(design: Design) -> dict[str, str]:
    """``weights`` and ``offset``, as arguments for ``lm`` or ``model.frame``."""
    return {name.removeprefix("row_").rstrip("."): name for name in _per_row(design)}


def matrix(design: Design) -> list[str]:
    """Lines that leave the matrix in ``x``, the response in ``y``, and any ``w`` and ``o``."""
    arguments = row_arguments(design)
    lines = [
        f"frame <- {call('model.frame', 'f', 'd', **arguments, drop_unused_levels='TRUE')}",
        "x <- model.matrix(terms(frame), frame)" + "[, -1, drop = FALSE]" * design.intercept,
        "y <- model.response(frame)",
    ]
    if "weights" in arguments:
        lines.append("w <- model.weights(frame)")
    if design.offset is not None:
        lines.append("o <- model.offset(frame)")
    return lines


def over_folds(plan: Folds, body: list[str], lars_style: bool = False) -> list[str]:
    """Wrap lines that make a data frame of ``mean`` and ``se`` from ``foldid``."""
    if any(round_.splits is not None for round_ in plan):
        refuse("the splitter's folds do not divide the rows among them.")
    count, repeats = plan.rounds[0].count, len(plan.rounds)
    if plan.seed is None:
        draws = [vector(round_.fold + 1) for round_ in plan]
        lines, draw, folds = [], draws[0], call("list", *draws)
    else:
        labels = f"rep(1:{count}, length = nrow(x))"
        draw = f"{labels}[order(sample(nrow(x)))]" if lars_style else f"sample({labels})"
        folds = f"replicate({repeats}, {draw}, simplify = FALSE)"
        lines = [f"set.seed({plan.seed})"]
    if repeats == 1:
        return [*lines, f"foldid <- {draw}", *body[:-1], f"scores <- {body[-1]}"]
    lines += ["validate <- function(foldid) {", *(f"  {line}" for line in body), "}"]
    lines.append(f"rounds <- lapply({folds}, validate)")
    return lines + snippet("""
        scores <- data.frame(mean = rowMeans(sapply(rounds, `[[`, "mean")),
                             se = sqrt(rowMeans(sapply(rounds, `[[`, "se")^2)))
    """)
