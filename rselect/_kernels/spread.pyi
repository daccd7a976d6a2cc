from typing import Any

from numpy.typing import NDArray

from rselect.types import Floats

def spread(
    x: Floats,
    share: Floats,
    anchor: int,
    mean: Floats,
    deviation: Floats,
    unit: Floats,
    copy: NDArray[Any],
) -> None: ...
