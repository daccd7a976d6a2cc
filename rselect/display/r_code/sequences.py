"""Scripts for the least-squares paths: lars, leaps and pls."""

from rselect.design.design import Design
from rselect.display.r_code import data
from rselect.display.r_code.language import call, literal, refuse, snippet, vector
from rselect.results.call import Call
from rselect.results.cross_validation import CrossValidation
from rselect.results.path import Path
from rselect.results.shrunken import ShrunkenFit

LARS_TYPES = {"stagewise": "forward.stagewise"}
LOSSES = {"mse": "errors^2", "deviance": "errors^2", "mae": "abs(errors)"}


def path(result: Path) -> list[str]:
    """Every candidate's coefficients."""
    return [*_opening(result.design, result.candidates.call, len(result)), "b <- solve_path(x, y)"]


def fit(result: ShrunkenFit) -> list[str]:
    """One model of a LARS, PCR or PLS path."""
    assert result.position is not None
    name, value = result.position
    if result.call.name != "lars":
        lines = _opening(result.design, result.call, int(value) + 1)
        return [*lines, f"b <- solve_path(x, y)[{int(value) + 1}, ]"]
    lines = _opening(result.design, result.call, 0)
    if name == "size":
        lines.append("b <- solve_path(x, y)")
        slopes = "b[, -1, drop = FALSE]" if result.design.intercept else "b"
        return [*lines, f"b <- b[match({value}, rowSums({slopes} != 0)), ]"]
    at = f"s = {literal(value + (name == 'step'))}, mode = {literal(name.replace('lam', 'lambda'))}"
    return [*lines, f"b <- solve_path(x, y, {at})[1, ]"]


def cross_validation(cv: CrossValidation) -> list[str]:
    """The fold loop, written out unless it is just that of ``cv.lars``."""
    design, candidates = cv.path.design, cv.path.candidates
    if design.weights is not None:
        refuse("leaps, lars and pls do not cross-validate with weights.")
    if candidates.call.options.get("n_best", 1) != 1:
        refuse("leaps does not cross-validate. Use n_best=1, for which the folds are written out.")
    is_lars = candidates.call.name == "lars"
    if is_lars and cv.plan.seed is not None and len(cv.plan.rounds) == 1 and cv.metric != "mae":
        return _cv_lars(cv)
    grid = ', s = seq(0, 1, length = 100), mode = "fraction"' * is_lars
    new = "x[held, , drop = FALSE]"
    by_row = cv.plan.rounds[0].is_tiny and not is_lars
    share = "rep(1, nrow(losses))" if by_row or is_lars else "tabulate(foldid)"
    body = snippet(f"""
        losses <- do.call(rbind, lapply(1:max(foldid), function(k) {{
          held <- foldid == k
          b <- solve_path(x[!held, , drop = FALSE], y[!held]{grid})
          errors <- y[held] - {f"cbind(1, {new})" if design.intercept else new} %*% t(b)
          {LOSSES[cv.metric] if by_row else f"colMeans({LOSSES[cv.metric]})"}
        }}))
        share <- proportions({share})
        mean <- colSums(share * losses)
        data.frame(mean, se = sqrt(colSums(share * sweep(losses, 2, mean)^2) / (nrow(losses) - 1)))
    """)
    lines = _opening(design, candidates.call, len(cv.path))
    return lines + data.over_folds(cv.plan, body, lars_style=is_lars)


def _opening(design: Design, made_by: Call, length: int) -> list[str]:
    """The matrix, and ``solve_path``, which gives a row of coefficients for each candidate."""
    if design.weights is not None and made_by.name != "subsets":
        refuse("lars and pls take no weights.")
    writer = {"lars": _lars, "subsets": _leaps}.get(made_by.name, _components)
    body = writer(design, made_by, length)
    lines = _least_squares_matrix(design)
    return [*lines, "solve_path <- function(x, y, ...) {", *(f"  {line}" for line in body), "}"]


def _least_squares_matrix(design: Design) -> list[str]:
    return data.matrix(design) + ["y <- y - o"] * (design.offset is not None)


def _with_intercept(design: Design) -> str:
    return (
        'cbind("(Intercept)" = mean(y) - drop(b %*% colMeans(x)), b)' if design.intercept else "b"
    )


def _lars_call(function: str, design: Design, made_by: Call, **more: str) -> str:
    method, steps = made_by.options["method"], made_by.options["max_steps"]
    if steps == 0:
        refuse("lars takes at least one step.")
    return call(
        f"lars::{function}",
        "x",
        "y",
        type=literal(LARS_TYPES.get(method, method)),
        normalize=None if made_by.options["standardize"] else "FALSE",
        intercept=None if design.intercept else "FALSE",
        use_Gram="FALSE" if design.p > max(design.n, 500) else None,
        max_steps="50 * min(dim(x))" if steps is None else str(steps),
        **more,
    )


def _lars(design: Design, made_by: Call, length: int) -> list[str]:
    fitted = _lars_call("lars", design, made_by)
    return [f"b <- rbind(coef({fitted}, ...))", _with_intercept(design)]


def _cv_lars(cv: CrossValidation) -> list[str]:
    design, options = cv.path.design, {"K": str(cv.plan.rounds[0].count), "mode": '"fraction"'}
    validated = _lars_call("cv.lars", design, cv.path.candidates.call, **options, plot_it="FALSE")
    return [
        *_least_squares_matrix(design),
        f"set.seed({cv.plan.seed})",
        f"cv <- {validated}",
        "scores <- data.frame(mean = cv$cv, se = cv$cv.error)",
    ]


def _components(design: Design, made_by: Call, length: int) -> list[str]:
    scaled, count = made_by.options["standardize"], length - 1
    if not design.intercept:  # pls scales about the means even when it does not centre
        refuse("the script for pls needs an intercept.")
    if count == 0:
        return ["b <- 0 * x[1, , drop = FALSE]", _with_intercept(design)]
    function = "pls::pcr" if made_by.name == "pcr" else "pls::plsr"
    return [
        f"sizes <- pmin(1:{count}, nrow(x) - 1)",
        f"fit <- {call(function, 'y ~ x', ncomp='max(sizes)', scale=literal(scaled))}",
        "b <- matrix(coef(fit, sizes), ncol(x), dimnames = list(colnames(x)))",
        f"b <- rbind(0, t(b{' / fit$scale' * scaled}))",
        _with_intercept(design),
    ]


def beyond_leaps(design: Design, made_by: Call) -> str | None:
    """Why leaps cannot do this search, if it cannot."""
    schema = design.schema
    if design.family.name != "gaussian":
        return "leaps searches only least-squares models."
    if made_by.options["unit"] == "terms" and (len(schema.terms) < design.p or schema.margins):
        return "leaps moves columns, not whole terms. Use unit='columns'."
    if design.p < 2 or not design.intercept or made_by.options["max_size"] == 0:
        return "the script for leaps needs an intercept and at least two columns."
    return None


def regsubsets(design: Design, made_by: Call, length: int, response: str = "y") -> list[str]:
    """Lines that leave ``models``: for each of the ``length`` candidates, which columns it has."""
    options, find = made_by.options, design.schema.find_columns
    kept = sorted({int(j) + 1 for name in options["keep"] for j in find(name, "keep")})
    search = call(
        "leaps::regsubsets",
        "x",
        response,
        weights=None if design.weights is None else "w",
        method=literal(options["method"]),
        nvmax=str(min(options["max_size"] or design.p, design.p)),
        nbest=None if options["n_best"] == 1 else str(options["n_best"] or length),
        force_in=vector(kept) if kept else None,
        really_big="TRUE" if design.p > 50 or options["n_best"] != 1 else None,
    )
    first = f"1:ncol(x) %in% {vector(kept)}" if kept else "FALSE"
    return [
        f"search <- {search}",
        f"models <- rbind({first}, summary(search)$which[, colnames(x), drop = FALSE])",
    ]


def _leaps(design: Design, made_by: Call, length: int) -> list[str]:
    if reason := beyond_leaps(design, made_by):
        refuse(reason)
    weights = "" if design.weights is None else ", weights = w"
    return regsubsets(design, made_by, length) + snippet(f"""
        b <- t(apply(models, 1, function(chosen) {{
          fit <- lm(y ~ cbind(1, x[, chosen]) - 1{weights})
          replace(numeric(ncol(x) + 1), c(TRUE, chosen), coef(fit))
        }}))
        structure(b, dimnames = list(NULL, c("(Intercept)", colnames(x))))
    """)
