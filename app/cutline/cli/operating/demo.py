"""`cutline demo`."""

import os
import socket
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from cutline.cli.operating.serve import Port
from cutline.errors import Unavailable

HOST = "127.0.0.1"

commands = typer.Typer()


@commands.command()
def demo(port: Port = 8000) -> None:
    """Serve two ready exams and the console from a throwaway database."""
    _check_free(port)

    from cutline.cli.operating.database import migrated_database
    from cutline.clock import utc_now
    from cutline.services.demo.furnishing import furnish
    from cutline.services.work.run import Run
    from cutline.settings import read_settings
    from cutline.web.runtime import server

    with TemporaryDirectory(prefix="cutline-demo-") as folder:
        _replace_settings(Path(folder) / "demo.db")
        with migrated_database() as db:
            furnish(Run(db, "demo", utc_now))
        settings = read_settings()
        print(f"The demo is at {settings.address(HOST, port)}/", flush=True)
        print("Press Ctrl+C to stop it. Nothing is kept.", flush=True)
        server.serve(settings, HOST, port, 1, "cutline.web.demo.app:create_demo_app")


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise Unavailable(
            f"The demo cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another with --port."
        ) from error


def _replace_settings(database: Path) -> None:
    """No setting of a real installation reaches the demo."""
    for name in list(os.environ):
        if name.upper().startswith("CUTLINE_"):
            del os.environ[name]
    os.environ["CUTLINE_DATABASE_URL"] = f"sqlite:///{database}"
    os.environ["CUTLINE_BACKUP_WARNING_DAYS"] = "0"
    os.environ["CUTLINE_JOB_PROCESSES"] = "1"
    os.environ["CUTLINE_LOG_LEVEL"] = "warning"
