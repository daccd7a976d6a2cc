import re

import numpy as np
import pandas as pd
import pytest

from rselect import RselectError


@pytest.fixture
def d():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "y": rng.normal(size=30).round(2),
            "x": rng.uniform(1, 9, size=30).round(2),
            "k": np.arange(30) % 4,
            "g": ["south", "north", "West"] * 10,
            "flag": np.arange(30) % 5 < 2,
        }
    )


@pytest.fixture
def refused():
    """``with refused("a", "b")``: an RselectError whose message has each of these pieces."""

    def expect(*pieces):
        pattern = "(?s)" + "".join(f"(?=.*{re.escape(piece)})" for piece in pieces)
        return pytest.raises(RselectError, match=pattern)

    return expect
