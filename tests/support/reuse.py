"""Work that gives the same outcome in every test is done once in each process."""

from functools import cache, partial
from itertools import cycle

from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import create_async_engine

from cutline.db import postgresql, sqlite
from cutline.services.lti import signing
from cutline.workflows.figures import Assessor

SIGNING_KEYS = 4  # more than any test has at once


class CompiledStatements:
    """SQLAlchemy keeps them for one engine, and each test has its own."""

    def __init__(self):
        self._by_statement = {}

    def get(self, key):
        return self._by_statement.get(key[1:])  # less the engine's dialect

    def __setitem__(self, key, compiled):
        self._by_statement[key[1:]] = compiled


def _once_for_each_input(method, inputs):
    """An assessor's figures depend on its calibration and the first `inputs` arguments alone."""
    found = {}

    def remembered(assessor, *arguments, **named):
        if named:
            return method(assessor, *arguments, **named)
        key = assessor.calibration.model_dump_json(), repr(arguments[:inputs])
        if key not in found:
            found[key] = method(assessor, *arguments)
        return found[key]

    return remembered


def install():
    Assessor._family = _once_for_each_input(Assessor._family, 1)
    Assessor.leaks = _once_for_each_input(Assessor.leaks, 1)
    Assessor.publish = _once_for_each_input(Assessor.publish, 2)

    new_key, turns = signing._new_key, cycle(range(SIGNING_KEYS))
    key_of = cache(lambda _turn: new_key())
    signing._new_key = lambda: key_of(next(turns))

    sqlite.create_engine = partial(
        create_engine, execution_options={"compiled_cache": CompiledStatements()}
    )
    postgresql.create_async_engine = partial(
        create_async_engine, execution_options={"compiled_cache": CompiledStatements()}
    )
