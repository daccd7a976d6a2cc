"""Dask DataFrames as data. This is imported only when one is given.

=============  ===========================================================================
``survey``     what a formula learns from all rows, from a few columns and their ``sketch``
``source``     each partition as a model matrix, and passes that reduce them
``design``     a Design that knows its rows only by their moments
``folds``      which fold each row is in, for the one cross-validation engine
``applying``   predicting and scoring a Dask DataFrame
=============  ===========================================================================
"""

from rselect.dask import folds  # noqa: F401  (registers itself with make_folds)
from rselect.dask.design import partitioned_design

__all__ = ["partitioned_design"]
