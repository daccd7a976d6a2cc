"""Five classic data sets, exported from R's packages so that results can be checked there."""

from importlib import resources

import pandas as pd

from rselect.datasets.catalog import CATALOG
from rselect.display.summary import Block, Facts, Note, Summary, Table
from rselect.errors import RselectError
from rselect.options import choice, public

__all__ = ["describe", "load"]


@public
def load(name: str, part: str | None = None) -> pd.DataFrame:
    """A new copy of a bundled data set.

    Parameters
    ----------
    name : {"housing", "diabetes", "hitters", "mtcars", "pima"}
    part : {"train", "test"}, optional
        Which part of ``pima``; by default the training part.

    Returns
    -------
    DataFrame
        ``hitters`` and ``mtcars`` have R's row names as their index.

    Examples
    --------
    >>> import rselect as rs
    >>> rs.datasets.load("housing").shape
    (506, 13)
    >>> len(rs.datasets.load("pima")), len(rs.datasets.load("pima", part="test"))
    (200, 332)
    """
    dataset = CATALOG[choice("name", name, CATALOG)]
    if dataset.parts:
        name += "_" + choice("part", dataset.parts[0] if part is None else part, dataset.parts)
    elif part is not None:
        raise RselectError(f"{name} has no parts. Split it yourself, with rs.r_sample for one.")
    with resources.files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        frame = pd.read_csv(file, index_col=dataset.index)
    return frame.rename_axis(None)


@public
def describe(name: str) -> Summary:
    """A bundled data set's source, terms and columns.

    Parameters
    ----------
    name : str
        As in ``load``.

    Returns
    -------
    Summary

    Examples
    --------
    >>> import rselect as rs
    >>> "Motor Trend" in str(rs.datasets.describe("mtcars"))
    True
    """
    dataset = CATALOG[choice("name", name, CATALOG)]
    facts = [
        ("Response", dataset.response),
        ("Source", dataset.source),
        ("Exported from", dataset.exported_from),
        ("Terms", f"that package is distributed under {dataset.terms}"),
    ]
    columns = pd.DataFrame({"Meaning": dataset.columns})
    blocks: list[Block] = [Facts(facts), Table(columns, "Columns")]
    if dataset.note:
        blocks.append(Note(dataset.note))
    return Summary(f"{name}: {dataset.title}", blocks)
