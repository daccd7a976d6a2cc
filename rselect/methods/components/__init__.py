"""Regression on derived components: ``directions`` finds them, ``candidates`` makes a Path."""

from rselect.methods.components.functions import pcr, pls

__all__ = ["pcr", "pls"]
