"""`cutline` as a process of its own, and a server that tests can stop, kill or starve."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from cutline.clock import utc_now
from cutline.db.database import connect
from cutline.services.access import keys
from cutline.services.access.audit import Stamp
from tests.support.forked import Forked
from tests.support.tools import free_port, wait_until


def run_cutline(*arguments, env=None):
    """Run the real command and return its finished process."""
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        code = Forked(arguments, env or os.environ, *outputs).wait(300)
        return subprocess.CompletedProcess(arguments, code, *(o.read_text() for o in outputs))


class Server:
    def __init__(self, database_url, log_path, *options, **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log_path = log_path
        self.options = ["--port", str(self.port), *options]
        chosen = {"database_url": database_url, "job_processes": 1, **settings}
        self.environment = os.environ | {f"CUTLINE_{k.upper()}": str(v) for k, v in chosen.items()}

    def launch(self):
        self.log_path.touch()
        self.process = Forked(["serve", *self.options], self.environment, *[self.log_path] * 2)

    def is_up(self):
        assert self.process.poll() is None, self.log_path.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", verify=False).is_success

    def start(self):
        self.launch()
        wait_until(self.is_up, 120)

    def kill(self):
        """`kill -9` the server and the processes that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def api(self, secret):
        headers = {"Authorization": f"Bearer {secret}"}
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=120, verify=False
        )


class FreshServer(Server):
    """In an interpreter of its own, as people start it."""

    def launch(self):
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "cutline", "serve", *self.options],
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )


@contextmanager
def running_servers(*servers):
    for server in servers:
        server.launch()
    try:
        wait_until(lambda: all(server.is_up() for server in servers), 120)
        yield
    finally:
        for server in servers:
            server.kill()


def new_key(database_url):
    with connect(database_url) as db:
        return db.write(keys.create, keys.NewKey(name="test"), Stamp("test", utc_now()))[1]
