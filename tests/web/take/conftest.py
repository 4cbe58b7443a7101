import shutil

import pytest

from tests.support.site import running_site


@pytest.fixture(scope="module")
def sqlite_site(sqlite_template, tmp_path_factory):
    path = shutil.copy(sqlite_template, tmp_path_factory.mktemp("take") / "cutline.db")
    with running_site(f"sqlite:///{path}") as running:
        yield running


@pytest.fixture
def site(database_url, sqlite_site):
    """Each test here makes its own exam, so those on SQLite can share one server."""
    if database_url.startswith("sqlite"):
        yield sqlite_site
    else:
        with running_site(database_url) as running:
            yield running


@pytest.fixture
def client(site):
    return site.client()
