"""R's formulas: from text and a table to a matrix, and again on new data.

==========================  ===============================================================
``parser``, ``syntax``      text to a tree, and back to R's labels
``terms``                   the tree to terms
``tables``, ``columns``     the user's data to ``vectors``; ``diagnosis`` spots misread files
``evaluator``               a variable's value, by ``operators`` and by ``calls`` of ``functions``
``coding``                  which columns each term has, and their names
``matrix``, ``products``    those columns: plain numbers copied, the rest built by formulaic
``builder``, ``frames``     all of that on training data, giving a ``schema``
``encoding``                that schema on new data
==========================  ===============================================================
"""

from rselect.formula.frames import formula_frame, model_matrix, table_frame
from rselect.formula.response import check_alignment, read_response
from rselect.formula.schema import FormulaSchema
from rselect.formula.tables import is_table

__all__ = [
    "FormulaSchema",
    "check_alignment",
    "formula_frame",
    "is_table",
    "model_matrix",
    "read_response",
    "table_frame",
]
