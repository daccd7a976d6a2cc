"""Refusing work that cannot fit in memory, before any of it is taken."""

import numpy as np

from rselect.errors import RselectError

#: Requests below this many bytes are not worth a system call to check.
SMALL = 1 << 26


def require_memory(cells: float, what: str, advice: str = "") -> None:
    """Raise unless ``cells`` more float64 values fit. ``what`` is the message's subject."""
    size = 8 * int(cells)
    if size < SMALL:
        return
    import psutil

    refusal = RselectError(f"{what} needs {size / 1e9:,.1f} GB, more memory than is free. {advice}")
    if size > psutil.virtual_memory().available:
        raise refusal
    try:
        np.empty(size, dtype=np.uint8)  # untouched, so it only asks the process's own limit
    except MemoryError:
        raise refusal from None
