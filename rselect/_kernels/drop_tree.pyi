from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rselect.types import Floats, Ints

def search(
    inverse: Floats,
    slopes: Floats,
    rss: float,
    ceiling: Callable[[Floats], Floats],
    needs: NDArray[np.uint8] | None,
    limits: Floats,
    offer: Callable[[Ints, float], None],
    report: Callable[[int], None],
) -> None: ...
