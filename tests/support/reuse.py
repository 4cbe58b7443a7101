"""Work that gives the same outcome in every test is done once in each process."""

from functools import partial

from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import create_async_engine

from cutline.db import postgresql, sqlite
from cutline.services.exams import drafting
from cutline.workflows.figures import Assessor


class CompiledStatements:
    """SQLAlchemy keeps them for one engine, and each test has its own."""

    def __init__(self):
        self._by_statement = {}

    def get(self, key):
        return self._by_statement.get(key[1:])  # less the engine's dialect

    def __setitem__(self, key, compiled):
        self._by_statement[key[1:]] = compiled


def _published_once(publish):
    """What publishing finds depends on the calibration and the design alone."""
    found = {}

    def remembered(assessor, design, guessers=None, progress=None):
        key = assessor.calibration.model_dump_json(), design.model_dump_json(), repr(guessers)
        if key not in found:
            found[key] = publish(assessor, design, guessers, progress)
        return found[key]

    return remembered


def install():
    drafting.Assessor = type(
        "Assessor", (Assessor,), {"publish": _published_once(Assessor.publish)}
    )
    sqlite.create_engine = partial(
        create_engine, execution_options={"compiled_cache": CompiledStatements()}
    )
    postgresql.create_async_engine = partial(
        create_async_engine, execution_options={"compiled_cache": CompiledStatements()}
    )
