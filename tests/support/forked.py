"""`cutline` in a process forked from one that has imported it, which saves seconds each time."""

import multiprocessing
import os
import sys
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["cutline.cli.main", "cutline.web.app", "tests.support.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as the tests use. It leads a session of its own."""

    def __init__(self, arguments, environment, stdout, stderr):
        given = list(map(str, arguments)), dict(environment), Path.cwd(), stdout, stderr
        self._process = _forks.Process(target=_run, args=given)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


def _run(arguments, environment, folder, stdout, stderr):
    from cutline.cli.main import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), number)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdin = os.fdopen(0)
    multiprocessing.process._parent_process = None  # a command has none
    sys.argv = ["cutline", *arguments]
    main()
