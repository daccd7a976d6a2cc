"""Least angle regression.

``state`` drives the kernel, ``knots`` follows a whole path, ``screening`` does so on wide data
without reading every column at every step, ``positions`` finds places between knots, and
``candidates`` makes the knots a Path.
"""

from rselect.methods.lars.functions import lars

__all__ = ["lars"]
