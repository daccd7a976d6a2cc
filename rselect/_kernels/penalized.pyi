from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rselect.parallel import Mapper
from rselect.types import Floats, Ints

#: The lag, the least gain in deviance explained, and whether that gain is relative.
_Ending: TypeAlias = tuple[int, float, bool]
#: The variables, their values (a row per lambda), the losses, and whether all converged.
_Solved: TypeAlias = tuple[Ints, Floats, Floats, bool]

class Columns: ...

class DenseColumns(Columns):
    def __init__(
        self, x: Floats, centre: Floats | None = ..., scale: Floats | None = ...
    ) -> None: ...

class SparseColumns(Columns):
    def __init__(self, values: Floats, rows: NDArray[np.int32], starts: Ints, n: int) -> None: ...

class Penalty:
    def __init__(self, table: Floats, block: Ints | None) -> None: ...

class Loss: ...

class MomentLoss(Loss):
    def __init__(self, products: Floats, total: float, scale: Floats) -> None: ...

class RowLoss(Loss):
    def __init__(
        self,
        columns: Columns,
        family: str,
        y: Floats,
        weights: Floats,
        offset: Floats | None,
        sketch: tuple[NDArray[Any], Floats, Floats] | None,
        explicit: bool,
        pieces: int,
        run: Mapper,
        poll: Callable[[], None],
    ) -> None: ...

class Solver:
    tolerance: float
    def __init__(
        self, loss: Loss, penalty: Penalty, start: Floats, excess: float, poll: Callable[[], None]
    ) -> None: ...
    def steepest(self, multiplier: Floats) -> float: ...
    def fit_unpenalized(self) -> bool: ...
    def path(self, lambdas: Floats, start: float, ending: _Ending | None) -> _Solved: ...
    def relax(self, variables: Ints, solutions: Floats) -> _Solved: ...

def path_length(explained: Floats, ending: _Ending) -> int: ...
