"""Fuzz formulas: any text must give a finite matrix or an RselectError.

pip install atheris
python tests/fuzz_formula.py -max_total_time=120 -timeout=20
"""

import contextlib
import sys
import warnings

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["rselect.formula"]):
    from rselect import RselectError, RselectWarning
    from rselect.formula import formula_frame
    from rselect.formula.calls import FUNCTIONS
    from rselect.formula.parser import BINDING, parse_formula
    from rselect.formula.syntax import quote_name

DATA = pd.DataFrame(
    {
        "y": [3.0, 1, 4, 1, 5, 9, 2, 6],
        "x": [2.0, 7, -1, 8, 0, 8.5, 1, np.nan],
        "k": [1, 4, 1, 4, 2, 1, 3, 5],
        "g": ["a", "b", "c", None, "b", "c", "a", "b"],
        "o": pd.Categorical(list("abababcc"), ordered=True),
        "L": [True, False] * 4,
        "t": pd.date_range("2020-01-01", periods=8),
    }
)
CONSTANTS = "0 1 2 3 -1 .5 1e308 1e-320 Inf NA NULL TRUE FALSE 'a' '1' '' . 1:3 c(2,5) cbind(x,k)"
ATOMS = [*DATA, *DATA, *CONSTANTS.split()]
KEYWORDS = "na.rm degree raw df knots labels levels exclude right Boundary.knots ordered length.out"
NAMES = [quote_name(name) for name in FUNCTIONS]


def expression(source, depth=0):
    """Well-formed text, which reaches the functions far more often than raw bytes do."""
    pick = source.PickValueInList
    form = source.ConsumeIntInRange(0, 4) if depth < 4 else 0
    if form < 2:
        return pick(ATOMS)
    first = expression(source, depth + 1)
    if form == 2:
        return (
            f"{pick(['', '-', '!'])}({first} {pick(list(BINDING))} {expression(source, depth + 1)})"
        )
    arguments = [first]
    for _ in range(source.ConsumeIntInRange(0, 3)):
        keyword = pick(KEYWORDS.split()) + " = " if source.ConsumeBool() else ""
        arguments.append(keyword + expression(source, depth + 1))
    return f"{pick(NAMES)}({', '.join(arguments)}){pick(['', '', '', '[1]', '[, 1]', '[-1]'])}"


def check(raw):
    source = atheris.FuzzedDataProvider(raw)
    form = source.ConsumeIntInRange(0, 3)
    right = expression(source) if form else source.ConsumeUnicode(200)
    formula = ["y ~ {}", "y ~ {}", "y ~ I({})", "{} ~ k"][form].format(right)
    try:
        frame = formula_frame(formula, DATA)
    except RselectError:
        return
    except Exception as error:
        error.add_note(formula)
        raise
    schema = frame.schema
    assert np.isfinite(frame.x).all(), formula
    assert frame.x.shape == (len(frame.response.values), len(schema.names)), formula
    parse_formula(schema.formula(range(len(schema.terms))))
    for new in (DATA, DATA[:1], DATA[:0]):
        with contextlib.suppress(RselectError):
            assert len(schema.encode(new, np.arange(schema.n_columns)).x) == len(new), formula
            assert len(schema.encode_response(new).values) == len(new), formula


if __name__ == "__main__":
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", RselectWarning)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
