"""How Python is set up in each of Cutline's own processes."""

import gc
import sys


def tune_interpreter() -> None:
    # By default, collections take a quarter of a large import, a share that grows with its size.
    gc.set_threshold(20_000, 10, 100)
    # A busy thread gives way sooner to examinees, and to one that holds SQLite's write lock.
    sys.setswitchinterval(0.001)
