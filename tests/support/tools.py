"""Finding what tests need on this machine."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

# Files there wait for no disk. A container may give it too little room for the tests' databases.
_SHM = Path("/dev/shm")
MEMORY = _SHM if _SHM.is_dir() and shutil.disk_usage(_SHM).free > 8 * 2**30 else None


def missing(reason):
    """Skip, except in CI, where everything must be installed."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
