from collections.abc import Callable

from rselect.methods.lars.state import State
from rselect.types import Floats, Ints

def advance(
    state: State,
    columns: Ints,
    betas: Floats,
    lambdas: Floats,
    rss: Floats,
    residuals: Floats | None,
    poll: Callable[[], None],
) -> int: ...
