"""Scripts for unpenalized fits: ``lm`` and ``glm``, and the searches that base R can do."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.display.r_code import data, sequences
from rselect.display.r_code.language import call, literal, snippet, vector
from rselect.formula.schema import FormulaSchema
from rselect.inference.least_squares import least_squares
from rselect.methods.search.recoding import is_recoded
from rselect.methods.search.units import Units
from rselect.methods.stepwise import default_start
from rselect.results.fit import Fit
from rselect.types import Bools

#: The ``k`` of R's ``step``.
PENALTIES = {
    "aic": None,
    "cp": None,
    "kic": "3",
    "bic": "log(nobs(full))",
    "ric": "2 * log(sum(attr(model.matrix(full), 'assign') > 0))",
}


def fit(result: Fit) -> list[str]:
    """The model, by the search that chose it if R has that search."""
    design, name, options = result.design, result.call.name, result.call.options
    lines: list[str] | None = None
    if name in ("lm", "glm"):
        lines = [f"fit <- {_model(result, 'f')}"]
    elif name == "stepwise":
        lines = _stepwise(result, options)
    elif name == "significant":
        lines = _significant(result, options)
    elif name == "subsets":
        lines = _subset(result)
    if lines is None and is_recoded(design.schema):
        note = f"# These terms were chosen by rselect's {name}(); R only fits them."
        own = data.formula(design, design.schema.terms_of(result.columns).tolist())
        lines = [*_full_model(result), note, f"fit <- update(full, {own})"]
    elif lines is None:
        note = f"# These columns were chosen by rselect's {name}(); R only fits them."
        names = [design.schema.names[j] for j in result.columns]
        lines = [*data.matrix(design), note, *_on_columns(result, vector(names))]
    return [*lines, "print(summary(fit))", "b <- coef(fit)"]


def _is_aliased(result: Fit) -> bool:
    """Whether the largest model that the script may fit has an aliased column."""
    design = result.design
    searched = result.call.name in ("stepwise", "significant") or is_recoded(design.schema)
    if not searched or design.matrix is None:
        return bool(result.coef.isna().any())
    size = design.p + design.intercept
    return size > design.n or least_squares(design).rank < size


def _model(result: Fit, formula: str, rows: Mapping[str, str] | None = None) -> str:
    """A call of ``lm`` or ``glm``: on ``d``, unless other ``rows`` arguments are given."""
    design = result.design
    rows = {"data": "d", **data.row_arguments(design)} if rows is None else rows
    if design.family.name == "gaussian":
        return call("lm", formula, **rows)
    # R's glm takes its tolerance for aliasing from epsilon, and with this one finds none.
    control = None if _is_aliased(result) else "list(epsilon = 1e-12)"
    return call("glm", formula, design.family.name, **rows, control=control)


def _on_columns(result: Fit, chosen: str) -> list[str]:
    design = result.design
    right = "1" if chosen == "c()" else "x"
    formula = f"y ~ {right}" + " - 1" * (not design.intercept)
    rows = {"weights": "w"} if "weights" in data.row_arguments(design) else {}
    rows |= {"offset": "o"} if design.offset is not None else {}
    return [f"x <- x[, {chosen}, drop = FALSE]", f"fit <- {_model(result, formula, rows)}"]


def _subset(result: Fit) -> list[str] | None:
    """The best model of its size, if leaps can look for it."""
    design, made_by = result.design, result.call
    if made_by.options["n_best"] != 1 or sequences.beyond_leaps(design, made_by):
        return None
    size = len(result.estimated_columns)
    return [
        *data.matrix(design),
        *sequences.regsubsets(design, made_by, 1, "y" if design.offset is None else "y - o"),
        *_on_columns(result, f"models[rowSums(models) == {size}, ]" if size else "c()"),
    ]


def _full_model(result: Fit) -> list[str]:
    """Lines that leave ``full``, whose updates all keep to its rows."""
    design, lines = result.design, [f"full <- {_model(result, 'f')}"]
    if design.rows.n_dropped:
        complete = data.local_name(design, "complete")
        lines.append(f"{complete} <- !seq_len(nrow(d)) %in% full$na.action")
        lines.append(f"full <- update(full, subset = {complete})")
    return lines


def _refit_with(design: Design, terms: Bools) -> str:
    return f"update(full, {data.formula(design, np.flatnonzero(terms).tolist())})"


def _stepwise(result: Fit, options: Mapping[str, Any]) -> list[str] | None:
    design = result.design
    by, direction, start = options["by"], options["direction"], options["start"]
    if by not in (*PENALTIES, "pvalue") or design.p + design.intercept >= design.n:
        return None
    if by == "pvalue" and _is_aliased(result):  # drop1 has no p-value for an aliased term
        return None
    units = Units(design.schema, keep=options["keep"])
    start = default_start(direction, by) if start is None else start
    lines = [*_full_model(result), f"least <- {_refit_with(design, units.kept)}"]
    first = {"empty": "least", "full": "full"}.get(start)
    if first is None:
        assert isinstance(design.schema, FormulaSchema)
        first = _refit_with(design, units.with_margins(design.schema.terms_in(start)) | units.kept)
    if by == "pvalue":
        return [*lines, f"fit <- {first}", *_by_tests(design, options)]
    scale = "sigma(full)^2" if by == "cp" else None
    search = call(
        "step",
        first,
        "list(lower = formula(least), upper = formula(full))",
        direction=literal(direction),
        k=PENALTIES[by],
        scale=scale if options["sigma2"] is None else literal(options["sigma2"]),
        steps=None if options["max_steps"] is None else str(options["max_steps"]),
        trace="0",
    )
    return [*lines, f"fit <- {search}", "print(fit$anova)"]


def _test(design: Design) -> str:
    return '"F"' if design.family.name == "gaussian" else '"LRT"'


def _by_tests(design: Design, options: Mapping[str, Any]) -> list[str]:
    enter, steps = options["enter"], options["max_steps"]
    remove = enter if options["remove"] is None else options["remove"]
    test = f"test = {_test(design)}"
    removing = snippet(f"""
        scope <- drop.scope(fit, least)
        p <- if (length(scope)) rev(drop1(fit, scope, {test}))[-1, 1]
        if (any(p > {literal(remove)}, na.rm = TRUE)) move <- paste("-", scope[which.max(p)])
    """)
    adding = snippet(f"""
        scope <- add.scope(fit, full)
        p <- if (is.null(move) && length(scope)) rev(add1(fit, scope, {test}))[-1, 1]
        if (any(p < {literal(enter)}, na.rm = TRUE)) move <- paste("+", scope[which.min(p)])
    """)
    body = [
        "move <- NULL",
        *removing * (options["direction"] != "forward"),
        *adding * (options["direction"] != "backward"),
        "if (is.null(move)) break",
        "print(move)",
        'fit <- update(fit, paste(". ~ .", move))',
    ]
    return [
        f"for (i in seq_len({1000 if steps is None else steps})) {{",
        *(f"  {x}" for x in body),
        "}",
    ]


def _significant(result: Fit, options: Mapping[str, Any]) -> list[str] | None:
    design, schema = result.design, result.design.schema
    is_wald = options["test"] == "wald" and design.family.name != "gaussian"
    if schema.margins or design.p == 0 or (is_wald and len(schema.terms) < design.p):
        return None
    if _is_aliased(result):  # drop1 would let an aliased term stand in for the one it drops
        return None
    tests = f"rev(drop1(full, test = {_test(design)}))[-1, 1]"
    if is_wald:
        tests = "coef(summary(full))[, 4][names(coef(full))]" + "[-1]" * design.intercept
    method = literal(options["adjust"].replace("bh", "BH"))
    return [
        *_full_model(result),
        f"p <- setNames(p.adjust({tests}, {method}), labels(terms(full)))",
        "print(p)",
        f"failed <- names(p)[is.na(p) | p >= {literal(options['alpha'])}]",
        'fit <- update(full, paste(c(". ~ .", failed), collapse = " - "))',
    ]
