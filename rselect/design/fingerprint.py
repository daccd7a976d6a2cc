"""Checking an array's values, and noticing later edits to it, in one pass."""

from rselect._kernels.scan import scan
from rselect.parallel import slices, thread_map
from rselect.types import Floats

#: Sums of squares of larger values could overflow.
LARGEST = 1e140


def fingerprint(values: Floats) -> tuple[bool, int]:
    """Whether a contiguous array is finite and within LARGEST, and a checksum of it."""
    flat = values.ravel(order="K")
    if flat.size < 2e6:
        return scan(flat, LARGEST)
    pieces = slices(flat.size, flat.size / 1e6)
    usable, sums = zip(
        *thread_map(lambda piece: scan(flat[piece], LARGEST), pieces, flat.size), strict=True
    )
    return all(usable), hash(sums)
