"""A progress line for long searches."""

import threading
import time
from typing import Any

from rselect.parallel import poll

#: A search says nothing for this many seconds.
DELAY = 2.0


class Progress:
    """Counts work, polls for Ctrl-C, and shows the count once the search has proved slow."""

    def __init__(self, unit: str, quiet: bool = False) -> None:
        self.unit, self.count = unit, 0
        self.quiet = quiet or threading.current_thread() is not threading.main_thread()
        self.due = time.monotonic() + DELAY
        self.bar: Any = None

    def __call__(self, done: int = 1) -> None:
        """Report more work."""
        poll()
        self.count += done
        if self.bar is not None:
            self.bar.update(done)
        elif not self.quiet and time.monotonic() > self.due:
            from tqdm.auto import tqdm

            self.bar = tqdm(desc="Searching", unit=f" {self.unit}", initial=self.count, leave=False)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()
