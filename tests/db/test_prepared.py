from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError

from cutline.db.prepared import Prepared
from cutline.db.tables.access import api_keys
from cutline.errors import InvalidInput
from tests.support.databases import on_both_databases

KEY = {
    "id": "a",
    "name": "é",
    "token_hash": "hash",
    "scopes": ["deliver"],
    "origins": [],
    "created_at": datetime(2030, 1, 1, 9, tzinfo=timezone(timedelta(hours=2))),
}
ADD = Prepared(api_keys.insert().values({name: bindparam(name) for name in KEY}))
FIND = select(api_keys).where(api_keys.c.id == bindparam("key")).limit(1)


@on_both_databases
def test_it_stores_reads_and_refuses_as_execute_does(db):
    db.write(ADD.run, KEY)
    [row] = db.read(Prepared(FIND).run, {"key": "a"})
    assert tuple(row) == db.read(lambda conn: tuple(conn.execute(FIND, {"key": "a"}).one()))
    assert datetime(2030, 1, 1, 7, tzinfo=UTC) in row
    with pytest.raises(IntegrityError) as twice:
        db.write(ADD.run, KEY | {"name": "a secret"})
    assert "a secret" not in str(twice.value)
    with pytest.raises(InvalidInput, match="NUL"):
        db.read(Prepared(FIND).run, {"key": "\0"})
