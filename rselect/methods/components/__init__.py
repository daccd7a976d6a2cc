"""Regression on derived components: ``directions`` finds them, ``path`` makes them a Path."""

from rselect.methods.components.path import ComponentCandidates, pcr, pls

__all__ = ["ComponentCandidates", "pcr", "pls"]
