"""Give numbers to the results that earn them.

A number is drawn when someone first asks for it, so an answer does no work for certificates. All
that are due get theirs before the rule changes, so it makes no difference who asked in time.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, bindparam, exists, func, or_, select

from cutline.db.statements import Page, Query, insert_new, locked, newest_first
from cutline.db.tables.attempts import attempts
from cutline.db.tables.certificates import certificate_rules, certificates, earlier_names
from cutline.db.tables.exams import enrolments, exam_versions, examinees
from cutline.errors import Conflict, InvalidInput
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.attempts import store
from cutline.services.attempts.model import Attempt
from cutline.services.certificates import numbers, rules, standing
from cutline.services.certificates.rules import CertificateRule, StoredRule
from cutline.services.certificates.standing import Terms
from cutline.services.exams import exams, versions

# Why a result at an earning level has no certificate, or none yet.
Obstacle = Literal["not_real", "name_not_verified", "no_name", "level_in_doubt", "held"]

BATCH = 200
_UNNUMBERED = ~exists().where(certificates.c.attempt_id == attempts.c.id)
_RULE_AND_TERMS = (
    select(*certificate_rules.c["level", "levels", "valid_months"], certificates)
    .select_from(attempts)
    .outerjoin(certificate_rules, certificate_rules.c.exam_id == attempts.c.exam_id)
    .outerjoin(certificates, certificates.c.attempt_id == attempts.c.id)
    .where(attempts.c.id == bindparam("key"))
)


class NewCertificateRule(CertificateRule):
    apply_to_issued: bool = Field(
        False,
        description="Certificates keep the terms that they were earned on. True puts these in "
        "their place, which withdraws any below `level`, and all if it is null.",
    )


def obstacle(attempt: Attempt, now: datetime) -> Obstacle | None:
    if attempt.simulated:
        return "not_real"
    if not attempt.examinee.verified:
        return "name_not_verified"
    if not attempt.examinee.name:  # an identifier may be an address, and is not for the public
        return "no_name"
    if attempt.review == "level_in_doubt":
        return "level_in_doubt"
    return "held" if attempt.is_held(now) else None


def kept_from(conn: Connection, attempt: Attempt, now: datetime) -> Obstacle | None:
    """Its obstacle, if its level would earn a certificate."""
    earning = _earning(rules.stored(conn, attempt.exam_id), attempt.version.blueprint.levels)
    return obstacle(attempt, now) if attempt.level in earning else None


def is_told(attempt: Attempt, now: datetime) -> bool:
    """Whether the examinee may know the level, which a certificate would give away."""
    return attempt.delivery.feedback != "nothing" and not attempt.is_held(now)


def offered(conn: Connection, attempt: Attempt, now: datetime) -> bool:
    """Whether the examinee's own link leads to a valid certificate. It writes nothing."""
    if attempt.level is None or not is_told(attempt, now):
        return False
    row = conn.execute(_RULE_AND_TERMS, {"key": attempt.id}).one()
    if row.number:
        terms: Terms | None = Terms._make(row[3:])
    else:
        terms = _earned(attempt, StoredRule(*row[:3]), now) if row.level else None
    return terms is not None and standing.status_of(attempt, terms, now) == "valid"


def due(
    conn: Connection,
    exam_id: str,
    now: datetime,
    cursor: str | None = None,
    attempt_id: str | None = None,
) -> Page[str]:
    """Among one batch of attempts, or the one that is named, those that lack only a number."""
    query = _at_earning_levels(conn, exam_id, store.ATTEMPTS)
    if query is None:
        return Page([], None)
    if attempt_id:
        query = query.where(attempts.c.id == attempt_id)
    page = newest_first(conn, query, attempts.c.id, cursor, BATCH)
    found = (store.attempt_from_row(conn, row) for row in page.rows)
    return Page([each.id for each in found if not obstacle(each, now)], page.next_cursor)


def without_certificate(conn: Connection, exam_id: str) -> int:
    """Real results at an earning level that have none. Call it once all that are due have one."""
    people = select(func.count()).select_from(attempts.join(enrolments).join(examinees))
    query = _at_earning_levels(conn, exam_id, people.where(examinees.c.erased_at.is_(None)))
    return 0 if query is None else int(conn.execute(query).scalar_one())


def issue(conn: Connection, exam_id: str, attempt_ids: Sequence[str], now: datetime) -> None:
    """Any that has a number already, or earns none after all, is passed over."""
    rules.lock(conn, exam_id)
    if (rule := rules.stored(conn, exam_id)) is None:
        return
    these = (attempts.c.id.in_(attempt_ids), attempts.c.exam_id == exam_id)
    # Locked first and read afterwards, so that an erasure which was under way is seen.
    conn.execute(locked(select(attempts.c.id).where(*these).order_by(attempts.c.id)))
    rows = conn.execute(store.ATTEMPTS.where(*these)).all()
    earned = (_earned(store.attempt_from_row(conn, row), rule, now) for row in rows)
    if new := [terms._asdict() for terms in earned if terms]:
        conn.execute(insert_new(conn, certificates), new)


def set_rule(
    conn: Connection, exam_id: str, new: NewCertificateRule, stamp: Stamp
) -> CertificateRule:
    """It counts for earlier results too."""
    rules.lock(conn, exam_id)
    levels = exams.get(conn, exam_id).levels
    if new.level is not None and new.level not in levels[1:]:
        raise InvalidInput(
            f"Choose a level above the lowest, which everyone reaches: {', '.join(levels[1:])}."
            if levels
            else "This pilot has no levels, so it can earn no certificate."
        )
    _issue_all(conn, exam_id, stamp.now)
    rule = StoredRule(new.level, levels, new.valid_months) if new.level else None
    conn.execute(certificate_rules.delete().filter_by(exam_id=exam_id))
    if rule:
        conn.execute(certificate_rules.insert().values(exam_id=exam_id, **vars(rule)))
    _change_terms(conn, exam_id, rule, new.apply_to_issued)
    detail = [f"from {new.level}" if rule else "off"]
    detail += [f"{new.valid_months} months"] if rule and new.valid_months else []
    detail += ["also for those issued"] if new.apply_to_issued else []
    audit.record(conn, stamp, "exam.certificates_changed", exam_id, ", ".join(detail))
    return rules.get(conn, exam_id)


def accept_name(conn: Connection, attempt_id: str, name: str, stamp: Stamp) -> None:
    """Let the certificate bear the new name from the LMS. Staff say which one they have seen."""
    examinee_id = store.get(conn, attempt_id).examinee.id
    if conn.scalar(locked(select(examinees.c.name).filter_by(id=examinee_id))) != name:
        raise Conflict(
            "That is not the name that their LMS now gives. Look at the attempt again.",
            code="name_changed",
        )
    if conn.execute(earlier_names.delete().filter_by(attempt_id=attempt_id)).rowcount:
        audit.record(conn, stamp, "attempt.certificate_renamed", attempt_id)


def forget(conn: Connection, attempt_id: str) -> None:
    """For erasure. The number stays, so that its page can say so, and leads to nothing."""
    emptied = dict.fromkeys(set(Terms._fields) - {"number"})
    conn.execute(certificates.update().filter_by(attempt_id=attempt_id).values(emptied))
    conn.execute(earlier_names.delete().filter_by(attempt_id=attempt_id))


def _issue_all(conn: Connection, exam_id: str, now: datetime) -> None:
    ids: list[str] = []
    cursor: str | None = ""
    while cursor is not None:
        batch = due(conn, exam_id, now, cursor)
        ids, cursor = [*ids, *batch.rows], batch.next_cursor
    ids.sort()  # the order in which attempts are locked
    for start in range(0, len(ids), BATCH):
        issue(conn, exam_id, ids[start : start + BATCH], now)


def _earned(attempt: Attempt, rule: StoredRule, now: datetime) -> Terms | None:
    earning = _earning(rule, attempt.version.blueprint.levels)
    if attempt.status != "finished" or attempt.level not in earning or obstacle(attempt, now):
        return None
    return Terms(numbers.new_number(), attempt.id, attempt.revision, earning[0], rule.valid_months)


def _earning(rule: StoredRule | None, levels: Sequence[str]) -> Sequence[str]:
    least = rule and rule.level_among(levels)
    return levels[levels.index(least) :] if least else ()


def _at_earning_levels(conn: Connection, exam_id: str, query: Query) -> Query | None:
    """Narrow it to real results that have no number. None if the exam gives no certificates."""
    if (rule := rules.stored(conn, exam_id)) is None:
        return None
    reached = (
        attempts.c.version_id.in_(ids) & attempts.c.level.in_(_earning(rule, levels))
        for levels, ids in _versions_by_levels(conn, exam_id).items()
    )
    finished = (attempts.c.exam_id == exam_id, attempts.c.status == "finished")
    return query.where(*finished, ~attempts.c.simulated, or_(*reached), _UNNUMBERED)


def _change_terms(conn: Connection, exam_id: str, rule: StoredRule | None, wholly: bool) -> None:
    """Even if not `wholly`, nobody is left without a certificate that their level now earns."""
    for levels, ids in _versions_by_levels(conn, exam_id).items():
        theirs = select(attempts.c.id).where(attempts.c.version_id.in_(ids))
        change = certificates.update().where(certificates.c.attempt_id.in_(theirs))
        earning, least = _earning(rule, levels), certificates.c.least_level
        if rule and earning and wholly:
            conn.execute(change.values(least_level=earning[0], valid_months=rule.valid_months))
        elif earning:
            stricter = least.is_(None) | least.in_(earning[1:])
            conn.execute(change.where(stricter).values(least_level=earning[0]))
        elif wholly and rule is None:
            conn.execute(change.values(least_level=None))


def _versions_by_levels(conn: Connection, exam_id: str) -> dict[tuple[str, ...], list[str]]:
    found: dict[tuple[str, ...], list[str]] = {}
    for version_id in conn.scalars(select(exam_versions.c.id).filter_by(exam_id=exam_id)).all():
        found.setdefault(versions.load(conn, version_id).blueprint.levels, []).append(version_id)
    return found
