"""The panellists, and their personal links."""

from collections.abc import Sequence

from pydantic import Field
from sqlalchemy import Connection, exists, func, select

from cutline.db.columns import new_id
from cutline.db.tables.outbox import outbox
from cutline.db.tables.standards import panellists, ratings
from cutline.errors import Conflict, NotFound, TooLarge
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.access.tokens import new_token
from cutline.services.access.users import Email
from cutline.services.standards import letters, studies
from cutline.services.standards.studies import Study
from cutline.services.values import Name, Value
from cutline.spelling import folded

MOST_PANELLISTS = 50
LAST_ROUND = 2


class NewPanellist(Value):
    name: Name
    email: Email | None = None


class Panellist(Value):
    id: str
    name: str
    email: str | None
    rated: int = Field(description="Questions, in the round that is open or was last.")
    finished: bool = Field(description="Whether that round counts them.")
    token: str | None = Field(exclude=True)


def members(conn: Connection, study: Study) -> list[Panellist]:
    """Round two starts filled in, so there only handing it in shows that someone took part."""
    number = study.round or LAST_ROUND
    rated = select(func.count()).where(
        ratings.c.panellist_id == panellists.c.id, ratings.c.round == number
    )
    query = select(panellists, rated.scalar_subquery().label("rated"))
    query = query.filter_by(standard_id=study.id, removed_at=None).order_by(panellists.c.id)
    return [
        Panellist(
            id=row.id,
            name=row.name,
            email=row.email,
            token=row.token,
            rated=row.rated,
            finished=row.rated == study.question_count and (number == 1 or row.confirmed),
        )
        for row in conn.execute(query)
    ]


def of_study(conn: Connection, study_id: str) -> list[Panellist]:
    return members(conn, studies.get(conn, study_id))


def get(conn: Connection, study_id: str, panellist_id: str) -> Panellist:
    for each in of_study(conn, study_id):
        if each.id == panellist_id:
            return each
    raise NotFound("There is no such panellist.")


def add(
    conn: Connection,
    study_id: str,
    new: Sequence[NewPanellist],
    stamp: Stamp,
    *,
    mail: bool = False,
) -> list[Panellist]:
    """Returns those who were added. Nobody gets two links, and with them two votes."""
    study = _unfinished(conn, study_id)
    known = [NewPanellist(name=each.name, email=each.email) for each in members(conn, study)]
    added = []
    for person in new:
        if any(_same_person(person, other) for other in known):
            continue
        if len(known) >= MOST_PANELLISTS:
            raise TooLarge(f"A panel can have at most {MOST_PANELLISTS} members.")
        known.append(person)
        added.append(new_id())
        row = {"id": added[-1], "standard_id": study_id, "token": new_token(), "confirmed": False}
        conn.execute(panellists.insert().values(row | person.model_dump()))
        audit.record(conn, stamp, "standard.panellist_added", study_id, person.name)
    if mail:
        letters.queue(conn, added, stamp.now)
    return [each for each in members(conn, study) if each.id in added]


def renew_link(
    conn: Connection, study_id: str, panellist_id: str, stamp: Stamp, *, mail: bool = False
) -> Panellist:
    """The old link stops working. Their ratings stay."""
    _unfinished(conn, study_id)
    name = get(conn, study_id, panellist_id).name
    conn.execute(panellists.update().filter_by(id=panellist_id).values(token=new_token()))
    audit.record(conn, stamp, "standard.link_renewed", study_id, name)
    if mail:
        letters.queue(conn, [panellist_id], stamp.now)
    return get(conn, study_id, panellist_id)


def mail_link(conn: Connection, study_id: str, panellist_id: str, stamp: Stamp) -> None:
    _unfinished(conn, study_id)
    panellist = get(conn, study_id, panellist_id)
    if not panellist.email:
        raise Conflict("They have no email address.", code="no_address")
    if not panellist.token:
        raise Conflict("Their link is revoked. Give them a new one.", code="no_link")
    letters.queue(conn, [panellist_id], stamp.now)
    audit.record(conn, stamp, "standard.link_mailed", study_id, panellist.name)


def revoke_link(conn: Connection, study_id: str, panellist_id: str, stamp: Stamp) -> None:
    """Their ratings stay, and count if they are finished."""
    studies.lock(conn, study_id)
    if (panellist := get(conn, study_id, panellist_id)).token:
        conn.execute(panellists.update().filter_by(id=panellist_id).values(token=None))
        audit.record(conn, stamp, "standard.link_revoked", study_id, panellist.name)


def remove(conn: Connection, study_id: str, panellist_id: str, stamp: Stamp) -> None:
    """The open round goes on without them. One that is closed stays as it was."""
    study = _unfinished(conn, study_id)
    name = get(conn, study_id, panellist_id).name
    conn.execute(ratings.delete().filter_by(panellist_id=panellist_id, round=study.round))
    conn.execute(outbox.delete().filter_by(panellist_id=panellist_id))
    gone = {"token": None, "email": None, "removed_at": stamp.now}
    conn.execute(panellists.update().filter_by(id=panellist_id).values(gone))
    never_rated = ~exists().where(ratings.c.panellist_id == panellist_id)
    conn.execute(panellists.delete().filter_by(id=panellist_id).where(never_rated))
    audit.record(conn, stamp, "standard.panellist_removed", study_id, name)


def _same_person(one: NewPanellist, other: NewPanellist) -> bool:
    if one.email and other.email:
        return one.email == other.email
    return folded(one.name) == folded(other.name)


def _unfinished(conn: Connection, study_id: str) -> Study:
    study = studies.lock(conn, study_id)
    if study.round is None:
        raise Conflict("The study is finished, so its panel cannot change.", code="round_closed")
    return study
