"""Throwaway databases, made by the real migrations."""

import asyncio
import os
import shutil
import subprocess
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import asyncpg
import pytest

from cutline.db.database import connect
from cutline.db.schema import migrate
from tests.support.tools import MEMORY, free_port, missing

on_both_databases = pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


@dataclass
class Postgres:
    programs: Path
    folder: Path
    port: int
    durable: bool

    def run(self, program, *arguments):
        # PostgreSQL refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        command = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.durable}"
        self.run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self, mode="immediate"):
        self.run("pg_ctl", "-w", "-m", mode, "stop")

    def url(self, name):
        return f"postgresql://cutline@127.0.0.1:{self.port}/{name}?sslmode=disable"

    def execute(self, statement):
        async def run():
            connection = await asyncpg.connect(self.url("postgres"))
            await connection.execute(statement)
            await connection.close()

        # In a thread, because Playwright keeps an event loop running in this one.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, run()).result()

    def new_database(self, template="template1"):
        name = f"cutline_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name


@contextmanager
def running_postgres(durable=False):
    """Without `durable` it survives its own crash but not the machine's, which tests never try."""
    candidates = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    initdb = next(filter(None, candidates), None) or missing("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(dir=None if durable else MEMORY) as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        server = Postgres(Path(initdb).resolve().parent, Path(folder), free_port(), durable)
        server.run("initdb", "-U", "cutline", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_template(postgres):
    name = postgres.new_database()
    with connect(postgres.url(name)) as db:
        db.write(migrate)
    return name


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "cutline.db"
    with connect(f"sqlite:///{path}") as db:
        db.write(migrate)
    return path


@pytest.fixture
def database_url(request, tmp_path):
    """An empty, migrated database: SQLite, unless the test is marked `on_both_databases`."""
    if getattr(request, "param", "sqlite") == "postgresql":
        postgres = request.getfixturevalue("postgres")
        return postgres.url(postgres.new_database(request.getfixturevalue("postgres_template")))
    path = shutil.copy(request.getfixturevalue("sqlite_template"), tmp_path / "cutline.db")
    return f"sqlite:///{path}"


@pytest.fixture
def db(database_url):
    with connect(database_url) as database:
        yield database
