"""The command's entry point."""

import atexit
import gc
import io
import os
import sys

import typer

from cutline.cli import (
    calibrate,
    check,
    leaks,
    placement,
    screen,
    short_tests,
    shorten,
    simulate,
    studies,
    topics,
)
from cutline.cli.operating import backup, demo, keys, serve, users, verify
from cutline.errors import CutlineError
from cutline.interpreter import tune_interpreter

app = typer.Typer(
    help="Decide which level a person is at, in as few questions as the evidence allows.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_OPERATING = demo, serve, keys, users, backup, verify
for module in (*_OPERATING, check, calibrate, simulate, shorten, screen):
    app.add_typer(module.commands)

study = typer.Typer(help="Rerun a study and print it beside its reference.", no_args_is_help=True)
study.add_typer(studies.commands)
study.add_typer(short_tests.commands)
study.add_typer(shorten.studies)
study.add_typer(topics.commands)
study.add_typer(leaks.commands)
study.add_typer(placement.commands)
app.add_typer(study, name="study")


def main() -> None:
    # The engine's matrices are small: more BLAS threads only take cores from other workers.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # names in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    tune_interpreter()
    atexit.register(gc.freeze)  # or ending searches every imported library for garbage
    try:
        app()
    except CutlineError as error:
        sys.exit(f"Error: {error.message}")
