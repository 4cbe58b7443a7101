"""Approve drafts, and say who may."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Self

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.tables.banks import bank_items
from cutline.db.tables.banks import banks as bank_table
from cutline.errors import Conflict, Forbidden
from cutline.services.access import audit, users
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, item_versions
from cutline.services.banks.banks import Bank, Listed
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.banks.review import drafts, notes
from cutline.services.values import Value
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import listed

AT_A_TIME = 200
SECOND_PERSON = "In this bank, someone other than the writer must approve, in the console."
_CHANGED = "It has changed since you saw it. Read it again."


class Approval(Value):
    approved: list[str] = []
    vouched: list[str] = Field([], description="Written by a key: one more person must approve.")
    refused: dict[str, str] = Field({}, description="By item, with the reason.")


class ApproveAll(JobRequest):
    job_kind = "ApproveAll"

    bank_id: str
    revision: int  # of the bank, as it was seen


@dataclass(frozen=True)
class Rule:
    """Who may approve in one bank."""

    second_approver: bool
    people: frozenset[str] = frozenset()  # all staff, past and present
    approvers: frozenset[str] = frozenset()

    @classmethod
    def of(cls, conn: Connection, bank: Bank) -> Self:
        accounts = users.all_accounts(conn) if bank.second_approver else []
        able = (a for a in accounts if a.user.role != "viewer" and not a.disabled)
        return cls(
            bank.second_approver,
            frozenset(account.user.email for account in accounts),
            frozenset(account.user.email for account in able),
        )

    def bars(self, actor: str, entry: Listed) -> bool:
        if not self.second_approver:
            return False
        # Where everyone has had a hand in it, the last change is the one that nobody has checked.
        barred = entry.writers[-1:] if self.approvers <= set(entry.writers) else entry.writers
        return actor not in self.approvers or actor in barred

    def lacks_a_writer(self, entry: Listed) -> bool:
        """Anyone may have held the key that wrote it, so its first approver counts as a writer."""
        # A person who saves after a key has seen its text, and answers for it as an approver would.
        return self.second_approver and not self.people.issuperset(entry.writers[-1:])


def rule(conn: Connection, bank_id: str) -> Rule:
    return Rule.of(conn, banks.get(conn, bank_id))


def barred(conn: Connection, bank_id: str, names: list[str], actor: str) -> set[str]:
    """Those of a page's worth of items that `actor` may not approve."""
    own = rule(conn, bank_id)
    entries = banks.entries(conn, bank_id, names) if own.second_approver else {}
    return {name for name, entry in entries.items() if own.bars(actor, entry)}


def approve(conn: Connection, bank_id: str, seen: Mapping[str, str], stamp: Stamp) -> Approval:
    """`seen` has the id of each item's newest version, as the approver read it."""
    bank = banks.lock(conn, bank_id)
    own, entries = Rule.of(conn, bank), banks.entries(conn, bank_id, list(seen))
    approved, vouched, refused, trail = [], [], {}, []
    for name, version_id in seen.items():
        if (entry := entries.get(name)) is None:
            refused[name] = "The bank has no such item."
        elif entry.newest.id != version_id:
            refused[name] = _CHANGED
        elif not entry.draft:
            continue
        elif own.bars(stamp.actor, entry):
            refused[name] = SECOND_PERSON
        elif own.lacks_a_writer(entry):
            banks.put(conn, bank, drafts.with_writer(entry, stamp.actor))
            trail.append(notes.row(bank_id, entry.draft, "vouched", stamp))
            vouched.append(name)
        else:
            banks.put(conn, bank, drafts.approved(entry))
            trail.append(notes.row(bank_id, entry.draft, "approved", stamp))
            approved.append(name)
    notes.add(conn, trail)
    for action, names in (("bank.items_approved", approved), ("bank.items_vouched_for", vouched)):
        if names:
            audit.record(conn, stamp, action, bank_id, listed(names, AT_A_TIME))
    return Approval(approved=approved, vouched=vouched, refused=refused)


def approve_one(
    conn: Connection, bank_id: str, name: str, version_id: str | None, stamp: Stamp
) -> Approval:
    """That version, or else the newest. A refusal is raised."""
    seen = banks.entry(conn, bank_id, name).newest.id if version_id is None else version_id
    done = approve(conn, bank_id, {name: seen}, stamp)
    if reason := done.refused.get(name):
        code = "second_approver" if reason == SECOND_PERSON else "item_changed"
        raise Conflict(f"It was not approved. {reason}", code=code)
    return done


def approve_all(run: Run, request: ApproveAll) -> Approval:
    waiting, done = run.db.read(_waiting, request), []

    def approve_some(conn: Connection, some: list[tuple[str, str]]) -> Approval:
        return approve(conn, request.bank_id, dict(some), run.stamp)

    for first in range(0, len(waiting), AT_A_TIME):
        done.append(run.db.write(approve_some, waiting[first : first + AT_A_TIME]))
        run.report(first / len(waiting))
    return Approval(
        approved=[name for each in done for name in each.approved],
        vouched=[name for each in done for name in each.vouched],
        refused={name: why for each in done for name, why in each.refused.items()},
    )


def key_corrected(
    conn: Connection,
    bank_id: str,
    version: ItemVersion,
    in_draft: Callable[[ItemVersion], ItemVersion],
    stamp: Stamp,
) -> None:
    """A correction has changed results already, so it waits for no approval.

    `in_draft` corrects an edit that is waiting, which would otherwise bring the wrong key back.
    """
    old = banks.entry(conn, bank_id, version.item.name)
    new = drafts.corrected(old, version, in_draft(old.newest).item, stamp.now)
    if new.draft and new.approved:
        item_versions.add_version_rows(conn, [item_versions.version_row(new.draft)])
    banks.put(conn, banks.get(conn, bank_id), new)
    notes.add(conn, [notes.row(bank_id, version, "key_corrected", stamp)])


def withdraw(conn: Connection, bank_id: str, name: str, stamp: Stamp) -> None:
    """Make an item a draft again, which exams published from now on leave out."""
    bank = banks.lock(conn, bank_id)
    entry = banks.entry(conn, bank_id, name)
    if entry.approved:
        banks.put(conn, bank, drafts.withdrawn(entry))
        notes.add(conn, [notes.row(bank_id, entry.approved, "withdrawn", stamp)])
        audit.record(conn, stamp, "bank.item_approval_withdrawn", bank_id, name)


def require_second_approver(conn: Connection, bank_id: str, required: bool, stamp: Stamp) -> None:
    """What is approved already stays so."""
    if banks.lock(conn, bank_id).second_approver == required:
        return
    account = users.by_email(conn, stamp.actor)
    if not required and not (account and account.user.role == "administrator"):
        raise Forbidden("Only an administrator, in the console, can let writers approve again.")
    conn.execute(bank_table.update().filter_by(id=bank_id).values(second_approver=required))
    action = "bank.second_approver_required" if required else "bank.second_approver_dropped"
    audit.record(conn, stamp, action, bank_id)


def drafts_in_words(conn: Connection, bank_id: str, among: Collection[str] | None) -> list[str]:
    """Warnings for an exam that is being published."""
    query = select(*bank_items.c["name", "state"]).order_by(bank_items.c.position)
    rows = conn.execute(query.where(banks.listed_in(conn, bank_id), banks.AWAITS_APPROVAL)).all()
    wanted = set(among or (row.name for row in rows))
    effects = {
        "draft": "Left out, as they are drafts",
        "active": "Given as last approved, without the edits that await approval",
    }
    return [
        f"{effect}: {listed(names)}."
        for state, effect in effects.items()
        if (names := [row.name for row in rows if row.state == state and row.name in wanted])
    ]


def _waiting(conn: Connection, request: ApproveAll) -> list[tuple[str, str]]:
    if banks.get(conn, request.bank_id).revision != request.revision:
        raise Conflict(
            "The bank has changed since you saw it, so nothing was approved. Read its drafts "
            "again.",
            code="bank_changed",
        )
    query = select(*bank_items.c["name", "draft_id"]).order_by(bank_items.c.position)
    rows = conn.execute(query.where(banks.listed_in(conn, request.bank_id), banks.AWAITS_APPROVAL))
    return [(row.name, row.draft_id) for row in rows]
