"""Debian's own Firefox and WebKit, behind one small part of WebDriver.

Playwright drives only its patched builds of them. WebKit takes WebDriver's commands over HTTP,
and Firefox takes the same commands over its own socket, Marionette.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.tools import free_port, missing, wait_until

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER = "\ue007"
PATIENCE_SECONDS = 120
ROUTES = {
    "ElementClick": "POST /element/{id}/click",
    "ElementSendKeys": "POST /element/{id}/value",
    "ExecuteScript": "POST /execute/sync",
    "GetWindowHandles": "GET /window/handles",
    "Navigate": "POST /url",
    "Refresh": "POST /refresh",
    "SwitchToFrame": "POST /frame",
    "SwitchToWindow": "POST /window",
}
FIND = """
const [selector, text] = arguments;
const words = (each) => (each.innerText ?? each.textContent).replace(/\\s+/g, " ");
return document.readyState === "complete" && [...document.querySelectorAll(selector)].find(
  (each) => (each.closest("select") ?? each).getClientRects().length && words(each).includes(text));
"""
QUIET_FIREFOX = {
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.ipc.keepProcessesAlive.web": 1,
    "dom.ipc.processCount": 1,
    "dom.push.connection.enabled": False,
    "fission.webContentIsolationStrategy": 0,  # or each site starts a process
    "media.gmp-manager.updateEnabled": False,
    "layout.frame_rate": 10,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Refused(Exception):
    """The browser could not carry out a command."""


class Browser:
    def __init__(self, send, *, takes_cookies_in_frames):
        self.send, self.takes_cookies_in_frames = send, takes_cookies_in_frames

    def open(self, url):
        self.send("Navigate", url=url)

    def run(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=list(arguments))

    def until(self, script, *arguments):
        """The script's first true value. It is refused while one page gives way to the next."""
        deadline = time.monotonic() + PATIENCE_SECONDS / 2
        while True:
            with suppress(Refused):
                if value := self.run(script, *arguments):
                    return value
            assert time.monotonic() < deadline, (
                f"waited in vain for {arguments or script} on: "
                f"{self.run('return document.body.innerText')}"
            )
            time.sleep(0.1)

    def find(self, selector, text=""):
        """Wait for a visible element that holds the text."""
        return self.until(FIND, selector, text)

    def click(self, selector, text=""):
        found = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", found)
        self.send("ElementClick", id=found[ELEMENT])

    def type(self, selector, text):
        self.click(selector)  # WebKit lets nothing else give focus in another site's frame
        self.send("ElementSendKeys", id=self.find(selector)[ELEMENT], text=text)

    def enter_frame(self, number):
        self.send("SwitchToFrame", id=number)

    def click_into_new_window(self, selector, text):
        before = set(self.send("GetWindowHandles"))
        self.click(selector, text)
        (opened,) = wait_until(lambda: set(self.send("GetWindowHandles")) - before)
        self.send("SwitchToWindow", handle=opened)


@contextmanager
def firefox(folder):
    program = _installed("firefox-esr", "firefox")
    with ExitStack() as cleanup:
        # Whatever is not for loopback goes to this port as its proxy, and nothing listens on it.
        dead_end, port = cleanup.enter_context(socket.socket()), free_port()
        dead_end.bind(("127.0.0.1", 0))
        preferences = QUIET_FIREFOX | {"marionette.port": port, "network.proxy.type": 1}
        for scheme in ("http", "ssl"):
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = dead_end.getsockname()[1]
        lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items())
        (folder / "user.js").write_text("".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
        process = cleanup.enter_context(_running(command, folder, MOZ_REMOTE_SETTINGS_DEVTOOLS="1"))
        stream = cleanup.enter_context(_connected(process, port).makefile("rwb"))

        def receive():
            length = b"".join(iter(lambda: stream.read(1).strip(b":"), b""))
            return json.loads(stream.read(int(length)))

        def send(command, **parameters):
            message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
            stream.write(f"{len(message)}:{message}".encode())
            stream.flush()
            _, _, error, result = receive()
            if error:
                raise Refused(error["error"], error["message"])
            return result.get("value") if isinstance(result, dict) else result

        receive()
        send("NewSession")
        yield Browser(send, takes_cookies_in_frames=True)


@contextmanager
def webkit(folder):
    driver, screen = _installed("WebKitWebDriver"), _installed("Xvfb")
    program = _installed(*map(str, Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser")))
    with ExitStack() as cleanup:
        command = [screen, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1100x900x24"]
        display = cleanup.enter_context(_running(command, folder, subprocess.PIPE)).stdout
        environment = {
            "DISPLAY": f":{int(display.readline())}",
            "GST_PLUGIN_FEATURE_RANK": "fakeaudiosink:MAX",  # there may be no sound card
            "NO_AT_BRIDGE": "1",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
            "WEBKIT_DISABLE_DMABUF_RENDERER": "1",
        }
        port = free_port()
        process = cleanup.enter_context(_running([driver, f"--port={port}"], folder, **environment))
        _connected(process, port).close()
        address = f"http://127.0.0.1:{port}/session"
        client = cleanup.enter_context(httpx.Client(timeout=PATIENCE_SECONDS, verify=False))

        def call(method, url, body):
            reply = client.request(method, url, json=body if method == "POST" else None)
            if reply.is_error:
                raise Refused(reply.text)
            return reply.json()["value"]

        # As in Safari, a frame from another site gets no cookies.
        arguments = ["--automation", "--enable-itp", "--cookies-policy=no-third-party"]
        wanted = {"webkitgtk:browserOptions": {"binary": program, "args": arguments}}
        session = call("POST", address, {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

        def send(command, **parameters):
            method, path = ROUTES[command].format(**parameters).split()
            return call(method, f"{address}/{session}{path}", parameters)

        yield Browser(send, takes_cookies_in_frames=False)


def _installed(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0] if names else 'MiniBrowser'} is not installed")


@contextmanager
def _running(command, home, stdout=subprocess.DEVNULL, **environment):
    given = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"} | environment
    with (
        (home / "log").open("a") as log,
        subprocess.Popen(
            command, env=given, stdout=stdout, stderr=log, start_new_session=True
        ) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def _connected(process, port):
    def connect():
        assert process.poll() is None, f"{process.args[0]} has ended"
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)

    return wait_until(connect, PATIENCE_SECONDS)
