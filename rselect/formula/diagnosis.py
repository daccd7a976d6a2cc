"""Recognising tables that were read wrongly, and saying how to read them rightly."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rselect.errors import RselectError, did_you_mean, listing, warn
from rselect.formula.syntax import Node, quote_name
from rselect.formula.tables import Table
from rselect.formula.vectors import Vector, level_counts

#: More distinct number-like values than this are taken for numbers, not for levels.
MOST_NUMERIC_LEVELS = 20

IS_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*").fullmatch
LOOKS_NUMERIC = re.compile(
    r"[-+\u2212(\s$€£¥']*+[.,]?[0-9][0-9.,'\u2019_\s]*+(?:[eE][-+]?[0-9]+)?[-)%\s$€£¥]*"
).fullmatch
LOOKS_LIKE_DATE = re.compile(r"\s*[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}\b").match
IS_IDENTIFIER = re.compile(
    r"(?i:unnamed: 0(\.\d)?|\.\.\.1|(.*[ _.])?id|index|level_0|obs|no\.?|row[ _.]?(names?|number)?)"
    r"|.*[a-z]I[Dd]|X|#|"
).fullmatch
PYTHON_WORDS = {
    "True": "TRUE",
    "False": "FALSE",
    "None": "NA",
    "np.nan": "NA",
    "np.inf": "Inf",
    "np.pi": "pi",
    "math.pi": "pi",
    "np.e": "exp(1)",
}


def unknown_name(name: str, table: Table, others: Iterable[str] = ()) -> RselectError:
    """The error for a name that is not a column."""
    if name in PYTHON_WORDS:
        return RselectError(f"Formulas are R, not Python: for {name} write {PYTHON_WORDS[name]}.")
    advice = _misread(name, table)
    if not advice:
        spelt = map(quote_name, [*table.names, *others])
        advice = (
            f"{did_you_mean(quote_name(name), spelt)} Its columns are {listing(table.names, 8)}."
        )
    return RselectError(f"The data has no column {name!r}.{advice}")


def _misread(name: str, table: Table) -> str:
    """Why the file's own column of this name is not one of the table's, if that can be told."""
    for column in table.names:
        if column.strip().strip("\ufeff\u200b\"'") == name:
            return (
                f" It has {column!r}, with spaces or stray marks around it. Pass "
                "skipinitialspace=True to pd.read_csv, or use data.rename(columns=str.strip)."
            )
        if unicodedata.normalize("NFKC", column) == unicodedata.normalize("NFKC", name):
            return (
                f" It has {column!a}, which looks the same in other Unicode characters. Use "
                "data.columns = data.columns.str.normalize('NFKC')."
            )
    for column in table.names[:3]:
        for separator in ";\t|, ":
            cells = [cell.strip(" \"'") for cell in column.split(separator)]
            if name in cells and len(cells) > 1 and (len(table.names) == 1 or separator in ";\t|"):
                return (
                    f" Its header was read as the one name {column[:60]!r}, so the separator is "
                    f"wrong. Pass sep={separator!r} to pd.read_csv."
                )
    if table.labels is not None and name in table.labels.names:
        return " It is the data's index; data.reset_index() makes it a column."
    if _is_in_first_rows(name, table):
        return (
            " That name is in one of the first rows, so a title above the header was read as the "
            "header. Pass skiprows= to pd.read_csv, with the number of lines above the header."
        )
    if len(table.names) > 1 and sum(map(bool, map(IS_NUMBER, table.names))) > len(table.names) / 2:
        return (
            f" Its columns are named by numbers ({listing(table.names)}). If the file has no "
            "header, pass names=[...] to pd.read_csv. In a formula such names take backticks."
        )
    return ""


def _is_in_first_rows(name: str, table: Table) -> bool:
    frame = getattr(table, "frame", None)
    if not isinstance(frame, pd.DataFrame):
        return False
    cells = [
        *frame.iloc[:10, :200].to_numpy().ravel(),
        *frame.index[:10].to_frame().to_numpy().ravel(),
    ]
    words = (re.split(r"[;,\t|]", cell) for cell in cells if isinstance(cell, str))
    return any(name == word.strip(" \"'") for split in words for word in split)


def _plain(text: str) -> str:
    """Text without what a reader overlooks: case, spacing, Unicode's variants, a final stop."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text)
        text = "".join(c for c in text if c.isprintable() or c.isspace())
    return " ".join(text.split()).casefold().removesuffix(".")


def check_text(name: str, vector: Vector, table: Table) -> None:
    """Refuse a column of text that was meant to be numbers; warn of levels typed unevenly."""
    check_not_numbers(name, vector, table)
    spellings: dict[str, str] = {}
    for level in vector.levels:
        other = spellings.setdefault(_plain(level), level)
        if other != level:
            warn(
                f"The column {name!r} has the levels {other!r} and {level!r}, which differ only by "
                "case or spaces, or by marks that are easy to miss. To merge them, correct one "
                f"with .replace() or all with data[{name!r}].str.strip().str.lower(); to keep them "
                f"apart without this warning, write factor({quote_name(name)})."
            )
            return
    padded = [level for level in vector.levels if level != level.strip() or not level]
    if padded:
        warn(
            f"The column {name!r} has levels that are blank or have spaces around them: "
            f"{listing([repr(level) for level in padded], 3)}. They count as written; "
            f"data[{name!r}].str.strip().replace('', None) cleans them."
        )


def check_not_numbers(name: str, vector: Vector, table: Table) -> None:
    """Refuse text that is mostly numbers, or has too many number-like values to be levels."""
    levels = vector.levels
    alike = [
        k for k, word in enumerate(levels) if LOOKS_NUMERIC(word) and not LOOKS_LIKE_DATE(word)
    ]
    if not alike:
        return
    is_number = np.array([bool(IS_NUMBER(level)) for level in levels])
    counts = level_counts(vector)
    mostly = counts.sum() / 2 < counts[is_number].sum() < counts.sum()
    strays = np.flatnonzero(np.append(~is_number, False)[vector.data])
    cells = [f"{levels[vector.data[row]]!r} in {table.row(row)}" for row in strays[:3]]
    found = ", ".join(cells) + (f" and {len(strays) - 3:,} more" if len(strays) > 3 else "")
    if not cells:
        found, remedy = f"values such as {levels[0]!r}", "Convert it with pd.to_numeric"
    elif LOOKS_NUMERIC(stray := levels[vector.data[strays[0]]]):
        remedy = "Pass decimal=',' or thousands=',' to pd.read_csv, or remove units and signs"
    else:
        remedy = f"Correct those cells, or pass na_values=[{stray!r}] to pd.read_csv"
    message = (
        f"The column {name!r} looks like numbers but is text: it has {found}. {remedy}. If its "
        f"values are categories, write factor({quote_name(name)}) or give it a categorical dtype."
    )
    if mostly or len(alike) > MOST_NUMERIC_LEVELS:
        raise RselectError(message)
    if cells and counts[alike].sum() > counts.sum() / 2:
        warn(message + " It is used as a factor.")


def check_levels(node: Node, levels: tuple[object, ...], n_rows: int) -> None:
    """Refuse a factor that cannot be contrasted, and warn of one that only names the rows."""
    if len(levels) < 2:
        raise RselectError(
            f"{node.text} has only the level {listing([repr(level) for level in levels])} in the "
            "rows used, and a factor needs two. Leave it out of the formula."
        )
    like_identifier = len(levels) > max(n_rows / 2, 5)
    many = like_identifier or (node.kind == "name" and len(levels) > MOST_NUMERIC_LEVELS)
    counts = f"{node.text} is a factor with {len(levels):,} levels in {n_rows:,} rows"
    if many and isinstance(levels[0], str) and LOOKS_LIKE_DATE(levels[0]):
        warn(f"{counts}. If it holds dates, convert it with pd.to_datetime.")
    elif like_identifier:
        warn(
            f"{counts}, like an identifier. If it holds names for the rows, leave it out with "
            f"'- {node.text}'."
        )


def check_swept(positions: Iterable[int], table: Table) -> None:
    """Warn of row numbers and identifiers that ``.`` made into predictors."""
    for position in positions:
        name = table.names[position]
        if IS_IDENTIFIER(name) and table.numeric[position]:
            values = table.column(position).data
            values = np.sort(values[~np.isnan(values)])
            steps = np.diff(values)
            counts_rows = (steps == 1).all() if name == "X" else steps.all()
            if len(values) > 3 and counts_rows and (values == np.floor(values)).all():
                warn(
                    f"The column {name!r} looks like row numbers or an identifier, yet is used as "
                    f"a predictor. Leave it out with '- {quote_name(name)}', or pass index_col= "
                    "to pd.read_csv. To keep it without this warning, name it in the formula."
                )
