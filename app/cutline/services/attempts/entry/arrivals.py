"""What is kept of each arrival by an open link, and the limits that it serves."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import IPv6Address, ip_address, ip_network

from pydantic import Field
from sqlalchemy import Connection, func, select

from cutline.db.statements import Row, lock_name
from cutline.db.tables.attempts import attempts
from cutline.db.tables.exams import enrolments
from cutline.db.tables.visits import arrivals
from cutline.errors import TooManyRequests
from cutline.services.access.tokens import token_hash
from cutline.services.exams.delivery import Delivery
from cutline.services.values import Value

DAY = timedelta(days=1)


class Consent(Value):
    wording: str = Field(description="The line that they ticked on the open link, as it then read.")
    given_at: datetime


@dataclass(frozen=True)
class Elsewhere:
    """What a person has under their other arrivals at one exam."""

    started: Sequence[Row] = ()  # attempts, each with its id, status and start
    extra_attempts: int = 0

    def leaves(self, delivery: Delivery) -> int:
        """How many attempts they leave for this arrival."""
        # A stranger may have typed the details, so nothing here may depend on who passed.
        if self.started and not delivery.retake_after_pass:
            return 0
        return delivery.max_attempts + self.extra_attempts - len(self.started)


def network_of(exam_id: str, address: str) -> str:
    """16 bits: enough to tell a day's visitors apart, and too few to say where one was."""
    try:
        found = ip_address(address)
    except ValueError:  # a Unix socket has none
        return ""
    if isinstance(found, IPv6Address):
        # One subscriber has a whole block of IPv6 addresses.
        address = str(found.ipv4_mapped or ip_network((int(found), 56), strict=False))
    return token_hash(f"{exam_id} {address}")[:4]


def check_room(conn: Connection, exam_id: str, limit: int, network: str, now: datetime) -> None:
    """One network gets half of the day's places: room for a school, but not for locking all out."""
    counts = select(func.count(), func.count().filter(arrivals.c.network == network))
    today = counts.where(arrivals.c.exam_id == exam_id, arrivals.c.at > now - DAY)
    everyone, from_here = conn.execute(today).one()
    if everyone >= limit:
        raise TooManyRequests("Too many people have joined this exam today.", code="exam_full")
    if 2 * from_here >= limit:
        raise TooManyRequests("Too many have joined from this network today.", code="network_full")


def count_today(conn: Connection, exam_id: str, now: datetime) -> int:
    today = arrivals.c.exam_id == exam_id, arrivals.c.at > now - DAY
    return conn.execute(select(func.count()).where(*today)).scalar_one()


def lock_person(conn: Connection, enrolment_id: str) -> None:
    """So that two arrivals of one person cannot both start their last attempt. Take it last."""
    if key := _person_key(conn, enrolment_id):
        lock_name(conn, f"visitor {key}")


def elsewhere(conn: Connection, enrolment_id: str) -> Elsewhere:
    return of_person(conn, _person_key(conn, enrolment_id), but=enrolment_id)


def of_person(conn: Connection, person_key: str | None, but: str = "") -> Elsewhere:
    if person_key is None:
        return Elsewhere()
    theirs = select(arrivals.c.enrolment_id).where(
        arrivals.c.person_key == person_key, arrivals.c.enrolment_id != but
    )
    sat = select(*attempts.c["id", "status", "started_at"]).where(
        attempts.c.enrolment_id.in_(theirs), attempts.c.started_at.is_not(None)
    )
    extra = select(func.sum(enrolments.c.extra_attempts)).where(enrolments.c.id.in_(theirs))
    return Elsewhere(conn.execute(sat).all(), conn.scalar(extra) or 0)


def consents(conn: Connection, examinee_ids: Sequence[str]) -> dict[str, Consent]:
    query = (
        select(enrolments.c.examinee_id, *arrivals.c["consent", "at"])
        .join_from(enrolments, arrivals)
        .where(enrolments.c.examinee_id.in_(examinee_ids), arrivals.c.consent.is_not(None))
    )
    return {who: Consent(wording=words, given_at=at) for who, words, at in conn.execute(query)}


def any_consent(conn: Connection, exam_id: str) -> bool:
    agreed = select(arrivals.c.at).filter_by(exam_id=exam_id).where(arrivals.c.consent.is_not(None))
    return conn.scalar(agreed.limit(1)) is not None


def forget(conn: Connection, enrolment_ids: Sequence[str]) -> None:
    conn.execute(arrivals.delete().where(arrivals.c.enrolment_id.in_(enrolment_ids)))


def _person_key(conn: Connection, enrolment_id: str) -> str | None:
    query = select(arrivals.c.person_key).filter_by(enrolment_id=enrolment_id)
    key: str | None = conn.scalar(query)
    return key
