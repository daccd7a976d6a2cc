from collections.abc import Callable

from rselect.types import Bools, Floats, Ints

def search(
    matrix: Floats,
    tolerance: Floats,
    edges: Ints,
    margin_edges: Ints,
    margins: Ints,
    limits: Floats,
    offer: Callable[[Bools, int, float], None],
    report: Callable[[int], None],
) -> None: ...
