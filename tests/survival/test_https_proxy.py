"""The shipped Caddyfile, in Caddy, in front of a real server. All of it is on loopback."""

import re
import shutil
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.support.exams import fixed_exam, refusal, start
from tests.support.processes import Server, new_key, running_servers
from tests.support.taking import finish, heading, tree
from tests.support.tools import free_port, missing, wait_until

CADDYFILE = Path(__file__).parents[2] / "Caddyfile"
PASSWORD = "a long enough password"


@contextmanager
def running_proxy(folder, upstream_port, port):
    program, plain_port = shutil.which("caddy") or missing("Caddy is not installed"), free_port()
    # For localhost, Caddy signs the certificate itself and calls nobody.
    environment = {
        "DOMAIN": "localhost",
        "HOME": str(folder),
        "PROXY_HTTP_PORT": str(plain_port),
        "PROXY_HTTPS_PORT": str(port),
        "PROXY_LISTEN": "127.0.0.1",
        "PROXY_UPSTREAM": f"127.0.0.1:{upstream_port}",
    }
    log = folder / "proxy.log"

    def client(address="127.0.0.1", **options):
        trusted = ssl.create_default_context(cafile=next(folder.rglob("root.crt")))
        transport = httpx.HTTPTransport(verify=trusted, local_address=address)
        url = f"https://localhost:{port}"
        return httpx.Client(base_url=url, transport=transport, timeout=120, **options)

    def is_up():
        assert process.poll() is None, log.read_text()
        with suppress(StopIteration, OSError, httpx.TransportError), client() as asking:
            return asking.get("/healthz")

    command = [program, "run", "--config", CADDYFILE]
    with (
        log.open("w") as lines,
        subprocess.Popen(command, env=environment, stderr=lines) as process,
    ):
        try:
            wait_until(is_up)
            yield SimpleNamespace(client=client, log=log, plain=f"http://localhost:{plain_port}")
        finally:
            process.kill()


@pytest.fixture(scope="module")
def hosted(sqlite_template, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    database_url = f"sqlite:///{shutil.copy(sqlite_template, folder / 'cutline.db')}"
    url = f"https://localhost:{port}"
    server = Server(database_url, folder / "server.log", public_url=url, log_level="debug")
    key = {"Authorization": f"Bearer {new_key(database_url)}"}
    with (
        running_servers(server),
        running_proxy(folder, server.port, port) as proxy,
        proxy.client(headers=key) as api,
    ):
        api.base_url = f"{url}/api/v1"
        yield SimpleNamespace(url=url, server=server, proxy=proxy, api=api, exam=fixed_exam(api))


def test_plain_http_is_redirected_and_the_login_cookie_is_secure(hosted):
    moved = httpx.get(f"{hosted.proxy.plain}/console", verify=False)
    assert re.fullmatch(r"https://localhost(:\d+)?/console", moved.headers["location"])
    link = re.search(r"administrator at (\S+)", hosted.server.log_path.read_text())[1]
    with hosted.proxy.client(headers={"Origin": hosted.url}) as browser:
        fields = {"name": "Admin", "email": "admin@example.org", "password": PASSWORD}
        reply = browser.post(link, data=dict(tree(browser.get(link)).forms[0].fields) | fields)
        assert re.search(r"cutline_login=[^,]*; Secure", reply.headers["set-cookie"])
        assert "admin@example.org" in browser.get("/console/settings").text


def test_each_client_is_known_by_its_own_address_whatever_it_claims(hosted):
    def wrong_password(address, claimed):
        with hosted.proxy.client(address, headers={"X-Forwarded-For": claimed}) as browser:
            fields = {"email": "nobody@example.org", "password": PASSWORD}
            return browser.post("/console/login", data=fields).status_code

    assert [wrong_password("127.0.0.2", f"192.0.2.{n}") for n in range(6)] == [422] * 5 + [429]
    assert wrong_password("127.0.0.3", "127.0.0.2") == 422


def test_a_file_of_100_mb_reaches_cutline_and_a_larger_one_is_refused_in_its_words(hosted):
    def upload(megabytes):
        file = {"file": ("bank.zip", bytes(megabytes * 2**20))}
        return refusal(hosted.api.post("/banks", files=file))

    assert upload(100)[0] == 422
    assert upload(102) == (413, "too_large")


def test_an_examinee_s_link_works_and_is_in_no_log_even_while_cutline_is_down(hosted, tmp_path):
    link = start(hosted.api, hosted.exam)["url"]
    assert link.startswith(f"{hosted.url}/take/")
    with hosted.proxy.client(follow_redirects=True, headers={"Referer": link}) as browser:
        assert heading(finish(browser, browser.get(link))) == "You have finished"
    with running_proxy(tmp_path, free_port(), free_port()) as proxy:
        with proxy.client(headers={"Referer": link}) as browser:
            assert browser.get(httpx.URL(link).path).status_code == 502
        wait_until(lambda: proxy.log.read_text().count('"status":502') >= 2)
    for log in (proxy.log, hosted.proxy.log, hosted.server.log_path):
        assert link.rpartition("/")[2] not in log.read_text()
