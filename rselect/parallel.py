"""Sharing work between cores, and stopping it on Ctrl-C.

rselect uses as many threads as BLAS is allowed, so ``OMP_NUM_THREADS`` and threadpoolctl govern
both. While our threads run, BLAS is held to one thread each. Work is always cut into pieces by
its size and never by the number of threads, so that results do not depend on that number.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
R = TypeVar("R")

#: Applies a function to each item and lists the results in order.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]

#: Arithmetic operations below which starting threads costs more than it saves.
WORTH_THREADS = 1e6

_this_thread = threading.local()


def poll() -> None:
    """Raise if the user has pressed Ctrl-C. Kernels call this every few milliseconds.

    On the main thread, Python runs signal handlers whenever it enters a function.
    """
    cancelled = getattr(_this_thread, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


class _BlasThreads:
    """BLAS's thread count is process-wide, so overlapping fits share one hold on it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0

    @functools.cached_property
    def libraries(self) -> Any:
        import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that it is found)
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    @contextlib.contextmanager
    def held(self) -> Iterator[int]:
        """Hold BLAS to one thread, and give the count that it had."""
        with self.lock:
            if self.holders == 0:
                counts = [library.num_threads for library in self.libraries.lib_controllers]
                self.allowed = min(counts, default=1)
                self.limiter = self.libraries.limit(limits=1)
            self.holders += 1
        try:
            yield self.allowed
        finally:
            with self.lock:
                self.holders -= 1
                if self.holders == 0:
                    self.limiter.restore_original_limits()


_blas = _BlasThreads()


def quiet_blas(work: float) -> contextlib.AbstractContextManager[Any]:
    """Hold BLAS to one thread for about ``work`` operations, in calls too short to share.

    A BLAS thread that has been woken spins for a tenth of a second, and takes a core from ours.
    """
    return contextlib.nullcontext() if work < WORTH_THREADS else _blas.held()


def is_worker() -> bool:
    """Whether this is one of our own threads, whose work is not divided further."""
    return hasattr(_this_thread, "cancelled")


def _results(futures: list[Future[R]]) -> list[R]:
    """Wait in short spells. Ctrl-C cannot end an untimed wait on Windows, or beside Polars."""
    for future in futures:
        while not future.done():
            wait([future], timeout=0.1)
        future.result()  # the first failure is raised without waiting for the rest
    return [future.result() for future in futures]


def serial_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """The Mapper that uses this thread alone."""
    return [function(item) for item in items]


@contextlib.contextmanager
def workers(work: float = WORTH_THREADS) -> Iterator[Mapper]:
    """A Mapper for about ``work`` operations: threaded, unless it is small or already in one."""
    if work < WORTH_THREADS or is_worker():
        yield serial_map
        return
    cancelled = threading.Event()
    with _blas.held() as count:
        pool = ThreadPoolExecutor(count, "rselect", setattr, (_this_thread, "cancelled", cancelled))
        try:
            yield lambda function, items: _results([pool.submit(function, item) for item in items])
        finally:
            cancelled.set()
            pool.shutdown(wait=False, cancel_futures=True)


def thread_map(function: Callable[[T], R], items: Iterable[T], work: float) -> list[R]:
    """``function`` of each item, on threads if ``work`` operations in all are worth it."""
    if work < WORTH_THREADS:
        return serial_map(function, items)
    with workers(work) as run:
        return run(function, items)


def interruptible(function: Callable[[], R], work: float) -> R:
    """Run one LAPACK call, which cannot poll, so that Ctrl-C need not wait for its end."""
    if work < 1e10:
        return function()
    pool = ThreadPoolExecutor(1, "rselect")
    try:
        return _results([pool.submit(function)])[0]
    finally:
        pool.shutdown(wait=False)


def slices(length: int, most: float) -> list[slice]:
    """``range(length)`` in even pieces: a power of two, up to ``most`` and to 16."""
    if most < 2:
        return [slice(0, length)]
    count = 1 << min(int(min(most, length)).bit_length() - 1, 4)
    edges = [length * piece // count for piece in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
