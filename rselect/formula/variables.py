"""Missing and infinite values among a formula's variables, and the rows that are left."""

from collections.abc import Iterable, Mapping

import numpy as np

from rselect.design.fingerprint import LARGEST
from rselect.design.schema import Rows
from rselect.errors import RselectError, listing
from rselect.formula.evaluator import Evaluator
from rselect.formula.tables import Block, Table
from rselect.formula.terms import Terms
from rselect.formula.vectors import numbers_in
from rselect.types import Bools, Floats, Ints


def suspect_columns(block: Block) -> Ints:
    """Which of a block's columns may hold something missing or too large: one pass, no copy."""
    with np.errstate(all="ignore"):
        # Not BLAS, whose threads would then spin.
        squares = np.einsum("ij,ij->j", block.source, block.source)
    return (~(squares[block.taken] < LARGEST**2)).nonzero()[0]


def refuse_huge(label: str, values: Floats, table: Table, kept: Ints | None = None) -> None:
    """Raise if a value is infinite, or too large to square. ``kept`` gives the table's rows."""
    huge = np.abs(values) >= LARGEST
    if not huge.any():
        return
    rows = np.unique(huge.nonzero()[0])
    place = table.row(rows[0] if kept is None else kept[rows[0]])
    place += f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    if np.isfinite(values[huge]).all():
        raise RselectError(f"{label} reaches {LARGEST:g} in {place}: too large to fit. Rescale it.")
    raise RselectError(
        f"{label} is infinite in {place}. Correct those rows or leave them out; for the log of a "
        "column that has zeros, consider log1p()."
    )


def offsets(terms: Terms, evaluator: Evaluator) -> dict[str, Floats]:
    """The value of each ``offset()`` term."""
    found = {}
    for node in terms.offsets:
        vector = evaluator.variable(node)
        if vector.has_levels or vector.data.ndim != 1:
            raise RselectError(f"{node.text} must be one column of numbers.")
        found[node.text] = numbers_in(vector)
    return found


def total(arrays: Iterable[Floats]) -> Floats | None:
    """The sum, as a new array; None if there is nothing to add."""
    terms = list(arrays)
    return np.sum(terms, axis=0) if terms else None


def complete_rows(gaps: Mapping[str, Bools], table: Table) -> Rows:
    """The rows that lack nothing, given the rows that each variable lacks."""
    if not table.n_rows:
        raise RselectError("The data has no rows.")
    counts = {
        label: count for label, mask in gaps.items() if (count := int(np.count_nonzero(mask)))
    }
    if not counts:
        return Rows(table.n_rows, table.labels)
    kept = (~np.any([gaps[label] for label in counts], axis=0)).nonzero()[0]
    if len(kept):
        return Rows(table.n_rows, table.labels, kept, counts)
    empty = [label for label, count in counts.items() if count == table.n_rows]
    if empty:
        raise RselectError(
            f"No rows are left, because every value of {listing(empty)} is missing. Remove empty "
            "columns with data.dropna(axis=1, how='all'): as in R, a column that is only "
            "subtracted in the formula still costs its rows."
        )
    worst = [f"{k} ({counts[k]:,})" for k in sorted(counts, key=counts.__getitem__, reverse=True)]
    raise RselectError(
        f"No rows are left, because every row lacks a value of {listing(worst)}. "
        "Fill those in, or drop the emptiest columns from the data."
    )


def refuse_gaps(gaps: Mapping[str, Bools], table: Table) -> None:
    """Raise if anything is missing: without a formula, rows are not dropped."""
    lacking = [label for label, mask in gaps.items() if mask.any()]
    if lacking:
        raise RselectError(
            f"There are missing values in {listing(lacking)}, such as in "
            f"{table.row(int(gaps[lacking[0]].argmax()))}. Fill them in, or use a formula such as "
            "'y ~ .', which drops incomplete rows."
        )
