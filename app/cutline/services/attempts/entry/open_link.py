"""One link for everybody. A typed name proves nothing, so each arrival is a new examinee."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cutline.db.statements import lock_name, one
from cutline.db.tables.exams import enrolments, examinees, exams
from cutline.db.tables.visits import arrivals as arrival_table
from cutline.errors import Conflict, Forbidden
from cutline.outbound.mail.addresses import mailbox_of
from cutline.services.access.tokens import token_hash
from cutline.services.attempts import store
from cutline.services.attempts.entry import arrivals, enrolling, retake_rules, retaking, starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.exams.delivery import Delivery
from cutline.services.values import Value
from cutline.spelling import name_words

REALM = "open link"
# After this long, whoever sends the same form again may be the computer's next user.
COMING_BACK = timedelta(hours=1)

# No characters that are mistaken for each other, and no vowels to spell words. 12 give 56 bits.
_ALPHABET = "BCDFGHJKMNPQRTVWXY2346789"
_CODE_LENGTH = 12
_IGNORED = ("Zs", "Pd", "Cc", "Cf")  # Unicode's spaces, dashes, controls and format marks


class OpenExam(Value):
    id: str
    title: str
    delivery: Delivery


@dataclass(frozen=True)
class Visitor:
    secret: str  # known only to the page or tab that they typed in
    name: str | None = None
    email: str | None = None
    address: str = ""  # on the network

    @property
    def details(self) -> str:
        """The same however they were spelt."""
        return repr(
            (name_words(self.name or "") or self.name, self.email and mailbox_of(self.email))
        )


def find(conn: Connection, open_token: str) -> OpenExam:
    """The exam, whether or not its link is on."""
    query = select(*exams.c["id", "title", "delivery"]).where(exams.c.open_token == open_token)
    row = one(conn, query, "exam")
    return OpenExam(id=row.id, title=row.title, delivery=Delivery.model_validate_json(row.delivery))


def check_access_code(exam: OpenExam, typed: str) -> None:
    right = _plain(exam.delivery.access_code or "")
    if not (right and secrets.compare_digest(right.encode(), _plain(typed).encode())):
        raise Forbidden("That is not the access code.")


def join(conn: Connection, exam: OpenExam, visitor: Visitor, now: datetime) -> str:
    """Return the attempt's token. The same secret and details find the attempt that is running."""
    lock_name(conn, f"joining {exam.id}")
    form_key = token_hash(f"{exam.id} {visitor.secret} {visitor.details}")
    if token := _running(conn, form_key, now):
        return token
    # A name alone is shared by namesakes, and an address alone by a family.
    person_key = form_key if visitor.name else None
    if visitor.email:
        person_key = token_hash(f"{exam.id} {visitor.details}")
    network = arrivals.network_of(exam.id, visitor.address)
    arrivals.check_room(conn, exam.id, exam.delivery.join_limit, network, now)
    _check_may_sit_again(conn, exam.delivery, person_key, now)
    identifier = f"guest-{secrets.token_hex(8)}"
    person = Person(identifier, visitor.name, visitor.email, realm=REALM, verified=False)
    enrolment_id = enrolling.enrol(conn, exam.id, person, now)
    code = "".join(secrets.choice(_ALPHABET) for _ in range(_CODE_LENGTH))
    conn.execute(enrolments.update().filter_by(id=enrolment_id).values(resume_code=_grouped(code)))
    conn.execute(
        arrival_table.insert().values(
            enrolment_id=enrolment_id,
            exam_id=exam.id,
            at=now,
            network=network,
            form_key=form_key,
            person_key=person_key,
            consent=exam.delivery.consent or None,
        )
    )
    return starting.invite(conn, enrolment_id, now)[0].token


def resume(conn: Connection, exam_id: str, typed: str) -> str:
    """The token of the newest attempt of whoever was given this code."""
    code = _grouped(_plain(typed).upper())
    query = (
        select(enrolments.c.id)
        .join_from(enrolments, examinees)
        .where(enrolments.c.resume_code == code, enrolments.c.exam_id == exam_id)
        .where(examinees.c.erased_at.is_(None))
    )
    enrolment_id = conn.scalar(query)
    if not (token := enrolment_id and retaking.newest_token(conn, enrolment_id)):
        raise Forbidden("That is not a resume code of this exam.")
    return str(token)


def _running(conn: Connection, form_key: str, now: datetime) -> str | None:
    theirs = select(arrival_table.c.enrolment_id).filter_by(form_key=form_key)
    enrolment_id = conn.scalar(theirs.order_by(arrival_table.c.at.desc()).limit(1))
    if not (token := enrolment_id and retaking.newest_token(conn, enrolment_id)):
        return None
    attempt = store.get_by_token(conn, token)
    recent = now - (attempt.active_at or attempt.created_at) <= COMING_BACK
    return attempt.token if recent and attempt.seen_status(now) in ("ready", "open") else None


def _check_may_sit_again(
    conn: Connection, delivery: Delivery, person_key: str | None, now: datetime
) -> None:
    """Every rule gives the same refusal, as these may be someone else's details."""
    before = arrivals.of_person(conn, person_key)
    if before.leaves(delivery) <= 0 or retake_rules.bar(conn, delivery, before.started, None, now):
        raise Conflict("This exam has been sat under these details.", code="already_sat")


def _plain(code: str) -> str:
    """Codes are read aloud, copied from a board and typed on any keyboard.

    So capitals, spaces, dashes, invisible marks and the script of the digits do not matter.
    """
    folded = unicodedata.normalize("NFKC", code).casefold()
    kept = (each for each in folded if unicodedata.category(each) not in _IGNORED)
    return "".join(str(unicodedata.decimal(each, each)) for each in kept)


def _grouped(code: str) -> str:
    return "-".join(re.findall(".{1,4}", code))
