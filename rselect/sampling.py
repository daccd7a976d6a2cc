"""R's random samples."""

import numpy as np

from rselect._kernels.sample import sample
from rselect.errors import RselectError
from rselect.memory import require_memory
from rselect.options import flag, public, whole
from rselect.types import Ints

#: Above this many items, R samples without replacement by rejecting repeats.
REJECTS_REPEATS_ABOVE = 10**7


class RGenerator:
    """R's default generator after ``set.seed(seed)``."""

    def __init__(self, seed: int) -> None:
        seed = whole("seed", seed, -(2**31) + 1, 2**31 - 1)
        # R fills the Twister from the sequence x -> 69069 x + 1, after its first 51 values.
        powers = np.cumprod(np.append(1, np.full(675, 69069)), dtype=np.uint32)
        values = powers[1:] * np.uint32(seed % 2**32) + np.cumsum(powers[:-1], dtype=np.uint32)
        self.twister = np.random.MT19937(0)
        self.twister.state = {"bit_generator": "MT19937", "state": {"key": values[51:], "pos": 624}}

    def sample(self, n: int, size: int | None = None, replace: bool = False) -> Ints:
        """The next ``sample(n, size, replace) - 1``."""
        size = n if size is None else size
        if replace or n <= REJECTS_REPEATS_ABOVE or size > n / 2:
            require_memory(size if replace else size + n, "This sample")
            return sample(self.twister, n, size, replace)
        require_memory(4 * size, "This sample")
        drawn = np.empty(0, dtype=np.intp)
        while len(drawn) < size:
            drawn = np.append(drawn, sample(self.twister, n, size - len(drawn), True))
            drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        return drawn


@public
def r_sample(n: int, size: int | None = None, replace: bool = False, *, seed: int) -> Ints:
    """R's ``set.seed(seed); sample(n, size, replace)``, counted from 0.

    Parameters
    ----------
    n : int
        The number of items to draw from.
    size : int, optional
        How many to draw; by default ``n``.
    replace : bool
        Whether an item may be drawn again.
    seed : int

    Returns
    -------
    ndarray
        Positions, ready for ``data.iloc``.

    Examples
    --------
    >>> import rselect as rs
    >>> rs.r_sample(10, 4, seed=1).tolist()
    [8, 3, 6, 0]
    """
    n = whole("n", n, 1, 4.5e15)
    size = n if size is None else whole("size", size)
    if size > n and not flag("replace", replace):
        raise RselectError(f"size is {size:,}, but only {n:,} can be drawn unless replace=True.")
    return RGenerator(seed).sample(n, size, flag("replace", replace))
