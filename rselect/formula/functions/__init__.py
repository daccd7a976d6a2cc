"""The functions that a formula may call. Importing a module enters its own in the table."""

from rselect.formula.functions import bases, basics, factors, maths

__all__ = ["bases", "basics", "factors", "maths"]
