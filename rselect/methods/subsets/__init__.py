"""Subset selection: the best models of each size, or the one best by a criterion.

``searching`` picks the search, ``gaussian`` and ``generalized`` are the exhaustive ones,
``records`` keeps the best that they find, and ``candidates`` makes those a Path.
"""

from rselect.methods.subsets.functions import best_subset, subsets

__all__ = ["best_subset", "subsets"]
