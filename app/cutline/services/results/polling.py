"""Closed attempts, in an order in which whoever polls for them can miss none.

A result is dated before it commits, so it can appear with a date that a poll has passed already.
Each poll therefore first gives every new result its `reported_at`: its own date or, if that is
not later than all that has been polled, the next moment that is.
"""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, bindparam, select

from cutline.db.statements import Page, insert_new, locked
from cutline.db.tables.attempts import attempts
from cutline.db.tables.reviews import polled
from cutline.errors import InvalidInput
from cutline.services.results import listing
from cutline.services.results.listing import AttemptFilter, AttemptSummary

PER_WRITE = 1000
TICK = timedelta(microseconds=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)

# One that is locked is being changed, and a later poll finds it.
_NEW = locked(
    select(*attempts.c["id", "closed_at"])
    .where(attempts.c.reported_at.is_(None), attempts.c.closed_at.is_not(None))
    .order_by(attempts.c.closed_at)
    .limit(PER_WRITE),
    skip_locked=True,
)


def line_up(conn: Connection, now: datetime) -> bool:
    """Give new results their places, and say whether more are waiting."""
    conn.execute(insert_new(conn, polled), {"id": 1, "until": EPOCH})
    until = conn.execute(locked(select(polled.c.until))).scalar_one()
    places = []
    for row in conn.execute(_NEW).all():
        until = max(row.closed_at, until + TICK)
        places.append({"key": row.id, "reported_at": until})
    if places:
        conn.execute(attempts.update().where(attempts.c.id == bindparam("key")), places)
    more = len(places) == PER_WRITE
    conn.execute(polled.update().values(until=until if more else max(until, now)))
    return more


def finished_since(
    conn: Connection, wanted: AttemptFilter, since: datetime, cursor: str | None, limit: int
) -> Page[AttemptSummary]:
    """Oldest first. Call `line_up` beforehand."""
    place = attempts.c.reported_at
    query = listing.ids_of(conn, wanted).add_columns(place)
    query = query.where(place >= min(max(since, _moment(cursor or "0"), EPOCH), END_OF_TIME))
    rows = conn.execute(query.order_by(place).limit(limit + 1)).all()
    following = str((rows[limit].reported_at - EPOCH) // TICK) if len(rows) > limit else None
    found = listing.named(conn, [row.id for row in rows[:limit]])
    return Page([found[row.id] for row in rows[:limit]], following)


def _moment(cursor: str) -> datetime:
    try:
        return EPOCH + int(cursor) * TICK
    except (ValueError, OverflowError):
        raise InvalidInput("This cursor is not from a list with finished_since.") from None
