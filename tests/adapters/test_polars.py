"""Polars types that NumPy lacks."""

import polars as pl
import pytest

import rselect as rs


@pytest.mark.parametrize("dtype", [pl.Int128, pl.Decimal(20, 2)])
def test_wide_numbers_are_read_as_floats(dtype):
    data = pl.DataFrame({"a": pl.Series([1, None, 2**40]).cast(dtype), "b": [3, 4, 5]})
    assert rs.model_matrix("~ a + b - 1", data).to_numpy().tolist() == [[1, 3], [2**40, 5]]
