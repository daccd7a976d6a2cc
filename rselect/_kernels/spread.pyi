import numpy as np
from numpy.typing import NDArray

from rselect.types import Floats

def spread(
    x: Floats,
    share: Floats,
    anchor: int,
    mean: Floats,
    deviation: Floats,
    centred: NDArray[np.float32] | None,
) -> None: ...
