import gc
import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from tests.support import reuse
from tests.support.processes import run_cutline
from tests.support.tools import MEMORY

reuse.install()
if MEMORY:
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.support.browsers",
    "tests.support.databases",
    "tests.support.site",
    "tests.support.launches",
]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests often wait for a server or a browser."""
    return (yield) + 1


def pytest_collection_finish():
    """As in a server: otherwise the collector walks every imported module, again and again."""
    gc.freeze()
    gc.set_threshold(20_000, 10, 100)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and bank files that lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the public data is not in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def cutline():
    return run_cutline
