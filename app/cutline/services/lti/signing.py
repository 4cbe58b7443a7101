"""The keys that Cutline signs with.

Two are always published: the one in use and the next. An LMS that caches the key set therefore
knows the next key before a rotation brings it into use.
"""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from joserfc.jwk import RSAKey
from sqlalchemy import Connection, select

from cutline.db.columns import new_id
from cutline.db.database import Database
from cutline.db.statements import Row, lock_name
from cutline.db.tables.lti import lti_keys
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.values import Value

KEY_BITS = 2048
RETIRED_KEY_LIFETIME = timedelta(hours=1)


class SigningKey(Value):
    kid: str
    created_at: datetime


async def current_key(db: Database, now: datetime) -> RSAKey:
    row = _live(await _keys(db, now))[0]
    return await asyncio.to_thread(_imported, row.id, row.private_pem)


async def key_set(db: Database, now: datetime) -> dict[str, list[dict[str, Any]]]:
    rows = await _keys(db, now)
    recent = [row for row in rows if row.retired_at and now < row.retired_at + RETIRED_KEY_LIFETIME]
    return {"keys": [row.public_jwk for row in _live(rows) + recent]}


async def rotate(db: Database, stamp: Stamp) -> SigningKey:
    """Bring the next key into use, and return it."""
    await _keys(db, stamp.now)
    return await db.write(_rotate, await asyncio.to_thread(_new_key), stamp)


async def _keys(db: Database, now: datetime) -> Sequence[Row]:
    """The first two are made when first wanted: most installations never need them."""
    if rows := await db.read(_stored):
        return rows
    return await db.write(_store_first, await asyncio.to_thread(_first_keys), now)


def _stored(conn: Connection) -> Sequence[Row]:
    return conn.execute(select(lti_keys).order_by(lti_keys.c.id)).all()


def _live(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.retired_at is None]


def _store_first(conn: Connection, keys: list[RSAKey], now: datetime) -> Sequence[Row]:
    lock_name(conn, "lti keys")
    if not _stored(conn):
        for key in keys:
            _store(conn, key, now)
    return _stored(conn)


def _rotate(conn: Connection, key: RSAKey, stamp: Stamp) -> SigningKey:
    lock_name(conn, "lti keys")
    old, current = _live(_stored(conn))
    conn.execute(lti_keys.delete().where(lti_keys.c.retired_at < stamp.now - RETIRED_KEY_LIFETIME))
    conn.execute(
        lti_keys.update().filter_by(id=old.id).values(retired_at=stamp.now, private_pem="")
    )
    _store(conn, key, stamp.now)
    audit.record(conn, stamp, "lti_key.rotated", current.id)
    return SigningKey(kid=current.id, created_at=current.created_at)


def _store(conn: Connection, key: RSAKey, now: datetime) -> None:
    kid = new_id()
    public = key.as_dict(private=False, kid=kid, alg="RS256", use="sig")  # Canvas needs alg and use
    pem = key.as_pem(private=True).decode()
    conn.execute(
        lti_keys.insert().values(id=kid, private_pem=pem, public_jwk=public, created_at=now)
    )


def _first_keys() -> list[RSAKey]:
    return [_new_key(), _new_key()]


def _new_key() -> RSAKey:
    return RSAKey.generate_key(KEY_BITS)


@lru_cache(4)
def _imported(kid: str, pem: str) -> RSAKey:
    return RSAKey.import_key(pem, {"kid": kid})
