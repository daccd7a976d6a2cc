from collections.abc import Callable

from rselect.types import Floats, Ints

def accumulate(
    x: Floats,
    y: Floats,
    weights: Floats | None,
    group: Ints | None,
    start: int,
    stop: int,
    total: Floats,
    mean: Floats,
    scatter: Floats,
    poll: Callable[[], None],
) -> None: ...
def sparse_products(
    values: Floats,
    columns: Ints,
    starts: Ints,
    weights: Floats,
    products: Floats,
    poll: Callable[[], None],
) -> None: ...
