"""A real server on loopback, with a clock that tests can move."""

import socket
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache

import httpx
import pytest
import uvicorn

from cutline.clock import utc_now
from cutline.db.database import BlockingDatabase, connect
from cutline.services.access import keys, logins, users
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.worker.worker import work
from cutline.settings import Settings
from cutline.web.app import create_app
from cutline.web.console.cookies import LOGIN_COOKIE
from cutline.web.console.sending.tokens import FormToken
from tests.support.tools import wait_until


@dataclass
class Clock:
    ahead: timedelta = field(default_factory=timedelta)

    def __call__(self):
        return utc_now() + self.ahead

    def advance(self, **amount):
        self.ahead += timedelta(**amount)


def new_login(db, role, now):
    """The cookie's value for a new member of staff."""
    new = users.NewUser(email=f"{new_token()[:6]}@example.org", name=f"Test {role}", role=role)
    user = db.write(users.create, new, None, Stamp("test", now))
    return db.write(logins.begin, user.id, "test", now)


class StaffClient(httpx.Client):
    csrf = ""

    @property
    def csrf_token(self):
        return str(FormToken(self.csrf))

    def submit(self, path, files=None, **fields):
        """As from a fresh page, and past any question of whether one is sure."""
        given = {"csrf_token": self.csrf_token, "confirmed": "true"}
        return self.post(path, data=given | fields, files=files)


@dataclass
class Site:
    url: str
    app: object
    db: BlockingDatabase
    clock: Clock
    cleanup: ExitStack

    @property
    def stamp(self):
        return Stamp("test", self.clock())

    def client(self, kind=httpx.Client, **options):
        """A stranger's client. It follows redirects, as a browser does."""
        defaults = {"base_url": self.url, "timeout": 120, "follow_redirects": True}
        # Plain HTTP needs no certificates, and loading them is most of a client's cost.
        return self.cleanup.enter_context(kind(**defaults | options, verify=False))

    def api(self, **key):
        _, token = self.db.write(keys.create, keys.NewKey(name="test", **key), self.stamp)
        headers = {"Authorization": f"Bearer {token}"}
        return self.client(base_url=f"{self.url}/api/v1", headers=headers)

    def login_token(self, role="administrator"):
        return new_login(self.db, role, self.clock())

    def staff(self, role="administrator"):
        token = self.login_token(role)
        client = self.client(StaffClient, cookies={LOGIN_COOKIE: token})
        client.csrf = self.db.read(logins.find, token, self.clock()).csrf_token
        return client

    def sign_in(self, page, role="administrator"):
        cookie = {"name": LOGIN_COOKIE, "value": self.login_token(role), "url": self.url}
        page.context.add_cookies([cookie])


@contextmanager
def serving(app):
    """Serve any ASGI app from a thread, and yield its address."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    wait_until(lambda: server.started or not thread.is_alive())
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@cache
def _routes():
    """They are the same in every app, and FastAPI takes half a second to prepare them."""
    return create_app(Settings()).router.routes


@contextmanager
def running_site(database_url, clock=None, **settings):
    clock, stop = clock or Clock(), threading.Event()
    app = create_app(Settings(database_url=database_url, **settings), clock)
    app.router.routes = _routes()
    with connect(database_url) as db, serving(app) as url, ExitStack() as cleanup:
        worker = threading.Thread(target=work, args=(db, clock, stop.wait), daemon=True)
        worker.start()
        cleanup.callback(worker.join)
        cleanup.callback(stop.set)
        yield Site(url, app, db, clock, cleanup)


@pytest.fixture
def site(database_url):
    with running_site(database_url) as running:
        yield running


@pytest.fixture
def api(site):
    return site.api()
