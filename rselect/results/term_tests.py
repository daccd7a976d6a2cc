"""Tests of whole terms: in sequence, dropped singly, or by their coefficients."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.inference.glm import fit_glm
from rselect.inference.significance import nested_test
from rselect.types import Floats, Ints

if TYPE_CHECKING:
    from rselect.results.unpenalized import UnpenalizedFit


def extract_aic(design: Design, deviance: Floats, rank: Ints, penalty: float = 2.0) -> Floats:
    """The number that R's ``step`` and ``drop1`` print. If Gaussian, it lacks AIC's constant."""
    if design.family.name != "gaussian":
        return penalty * rank - 2 * design.family.log_likelihood(design, deviance)
    with np.errstate(divide="ignore"):
        return penalty * rank + design.n * np.log(deviance / design.n)


def _layout(fit: "UnpenalizedFit", columns: Ints) -> tuple[Ints, Ints, pd.Index]:
    """The terms of these columns, where each starts among them (and the end), and their labels."""
    schema = fit.design.schema
    terms, starts = np.unique(schema.assign[columns], return_index=True)
    return terms, np.append(starts, len(columns)), pd.Index([schema.terms[t] for t in terms])


def _refitted_deviance(fit: "UnpenalizedFit", columns: Ints) -> float:
    return fit_glm(fit.design, columns, fit.coefficients).checked().deviance


def anova(fit: "UnpenalizedFit") -> pd.DataFrame:
    """Each term, added to those before it; then what is left."""
    design, linear = fit.design, fit.linear
    columns = fit.estimated_columns
    if design.family.name == "gaussian":
        _, edges, labels = _layout(fit, columns)
        effects = linear.problem.matrix[: len(columns), -1]
        gain = np.add.reduceat(effects**2, edges[:-1])
    else:
        design.verify()
        _, edges, labels = _layout(fit, fit.columns)  # R lists a GLM's aliased terms too
        edges = np.searchsorted(linear.independent, edges)
        deviance = {edge: _refitted_deviance(fit, columns[:edge]) for edge in set(edges[:-1])}
        deviance[len(columns)] = fit.deviance
        along = np.array([deviance[edge] for edge in edges])
        gain = along[:-1] - along[1:]
    df = np.diff(edges)
    test = nested_test(design, gain, df, fit.deviance, linear.rank)
    table = {"df": np.append(df, fit.residual_df), "deviance": np.append(gain, fit.deviance)}
    table |= {name: np.append(values, np.nan) for name, values in test.items()}
    return pd.DataFrame(table, index=[*labels, "Residuals"])


def drop1(fit: "UnpenalizedFit") -> pd.DataFrame:
    """The model as it is; then without each term that no other contains."""
    design, rank = fit.design, fit.linear.rank
    terms, edges, labels = _layout(fit, fit.columns)
    needed = [margin for term in terms for margin in design.schema.margins.get(term, ())]
    free = np.flatnonzero(~np.isin(terms, needed))
    factorization = fit.linear.problem.factorization()
    factorization.enter(np.arange(len(fit.columns)))
    gain, change = factorization.score(edges, free)
    if design.family.name != "gaussian":
        gain = _likelihood_ratios(fit, fit.columns, edges, free)
    gain, df = np.append(0.0, gain), np.append(0, -change)
    table = {
        "df": np.append(np.nan, -change),
        "deviance": fit.deviance + gain,
        "extract_aic": extract_aic(design, fit.deviance + gain, rank - df),
        **nested_test(design, gain, df, fit.deviance, rank),
    }
    return pd.DataFrame(table, index=["<none>", *labels[free]])


def _likelihood_ratios(fit: "UnpenalizedFit", columns: Ints, edges: Ints, terms: Ints) -> Floats:
    fit.design.verify()
    without = (np.delete(columns, slice(edges[t], edges[t + 1])) for t in terms)
    return np.array([_refitted_deviance(fit, rest) - fit.deviance for rest in without])


def coefficient_tests(fit: "UnpenalizedFit", test: str) -> pd.DataFrame:
    """For every term of the design, the test that its estimated coefficients are all zero."""
    design, linear = fit.design, fit.linear
    columns = fit.estimated_columns
    terms, edges, _ = _layout(fit, columns)
    if design.family.name == "gaussian":
        factorization = linear.problem.take(linear.independent).factorization()
        factorization.enter(np.arange(len(columns)))
        found = factorization.score(edges, np.arange(len(terms)))[0]
    elif test == "lrt":
        found = _likelihood_ratios(fit, columns, edges, np.arange(len(terms)))
    else:
        slopes = np.split(fit.coefficients.slopes[0, linear.independent], edges[1:-1])
        roots = np.split(fit.covariance_root[int(design.intercept) :], edges[1:-1])
        found = np.array([_wald(slopes[t], roots[t]) for t in range(len(terms))])
    gain, df = np.zeros(len(design.schema.terms)), np.zeros(len(design.schema.terms), dtype=int)
    gain[terms], df[terms] = found, np.diff(edges)
    table = {"df": df, **nested_test(design, gain, df, fit.deviance, linear.rank)}
    return pd.DataFrame(table, index=pd.Index(design.schema.terms))


def _wald(slopes: Floats, root: Floats) -> float:
    """The Wald statistic for slopes whose covariance is ``root`` times its transpose."""
    scale = np.linalg.norm(root, axis=1)
    return float(np.square(np.linalg.lstsq(root / scale[:, None], slopes / scale)[0]).sum())
