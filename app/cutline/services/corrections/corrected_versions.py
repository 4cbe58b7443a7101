"""The new item and exam versions that a corrected key makes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection, exists, or_, select

from cutline.db.columns import new_id
from cutline.db.statements import Row, locked, one
from cutline.db.tables.attempts import attempts
from cutline.db.tables.banks import bank_items
from cutline.db.tables.banks import item_versions as item_version_table
from cutline.db.tables.exams import exam_versions, exams
from cutline.db.tables.reviews import corrections
from cutline.engine.simulation.leaks import Leaks
from cutline.errors import NotFound
from cutline.items.item import Item, keyed_like, same_marking, same_question
from cutline.items.score import Share, Worth
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import banks, item_versions
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.banks.review import approving
from cutline.services.exam_admin import publishing
from cutline.services.exams import versions
from cutline.services.exams.blueprint import Blueprint
from cutline.services.exams.content import Content
from cutline.services.exams.drafting import Draft
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.paper_marks import cut_source_of, with_marks_corrected
from cutline.services.exams.versions import Version
from cutline.services.standards import citing
from cutline.services.values import Value


class NewMarking(Value):
    key: tuple[Annotated[str, Field(max_length=2000)], ...] = Field(
        (),
        max_length=1000,
        examples=[["B"]],
        description="The right options' ids as in the bank, or the accepted answers. Leave it out "
        "to change only `marks` or `shares`, and for an item without text, which is only dropped. "
        "For `order`, every id from first to last. For `match` and `gaps`, each answer follows its "
        "part's id, as `2: B`, and parts that are not named keep their keys.",
    )
    marks: Worth | None = Field(None, description="What the item is worth, if that was wrong.")
    shares: dict[Annotated[str, Field(min_length=1, max_length=2000)], Share] | None = Field(
        None,
        max_length=100,
        description="All its partial credit, if that was wrong: the share of the marks, from -1 "
        "to 1, by option id or typed answer. `{}` makes it all or nothing.",
    )

    @property
    def only_worth(self) -> bool:
        return self.marks is not None and not self.key and self.shares is None

    def applied_to(self, item: Item) -> Item:
        if self.key or (self.marks is None and self.shares is None):
            before, item = item, item.with_key(self.key)
            # "Correct!" was written for an answer that is now wrong, and the other way round.
            if changed_sides := set(before.key) ^ set(item.key):
                item = item.without_feedback_on(changed_sides)
        if self.shares is not None:
            item = item.with_shares(self.shares)
        return item.model_copy(update={"marks": self.marks or item.marks})


@dataclass(frozen=True)
class Correction:
    bank_id: str
    reference: ItemVersion  # the version that staff looked at
    corrected: Item
    marking_id: str
    only_worth: bool

    def reaches(self, version: ItemVersion) -> bool:
        """The same question must have the same key; one reworded under its old key is the same."""
        return version.marking_id == self.reference.marking_id or same_question(
            version.item, self.reference.item
        )

    def applied_to(self, version: ItemVersion, stamp: Stamp) -> ItemVersion:
        """Another version may have been given another worth on purpose, and then keeps it."""
        item = version.item if self.only_worth else keyed_like(version.item, self.corrected)
        if item.marks == self.reference.item.marks:
            item = item.model_copy(update={"marks": self.corrected.marks})
        if not self.reaches(version) or same_marking(version.item, item):
            return version
        following = item_versions.next_version(version, item, stamp.now)
        if not same_marking(item, self.corrected):
            return following
        return replace(following, marking_id=self.marking_id)


@dataclass(frozen=True)
class Plan:
    correction: Correction
    items: dict[str, ItemVersion]  # by the id of the version with the wrong key
    versions: dict[str, Version]  # likewise; not stored yet


def held_item(
    conn: Connection, exam_id: str, name: str, version_id: str | None = None
) -> ItemVersion:
    """The item as the exam's newest version has it, or as that item version."""
    query = select(exam_versions.c.id).join(exams).where(exams.c.id == exam_id)
    current_first = (exam_versions.c.id == exams.c.version_id).desc()
    for each in conn.scalars(query.order_by(current_first, exam_versions.c.number.desc())).all():
        held = versions.load(conn, each).blueprint.items.get(name)
        if held and version_id in (None, held):
            return item_versions.load(conn, held)
    raise NotFound(f"This exam has no item named '{name}'.", code="unknown_item")


def correction_of(
    conn: Connection, exam_id: str, name: str, marking: NewMarking, version_id: str | None
) -> Correction:
    bank_id = one(conn, select(exams.c.bank_id).where(exams.c.id == exam_id), "exam").bank_id
    reference = held_item(conn, exam_id, name, version_id)
    corrected = marking.applied_to(reference.item)
    # Where the bank has been put right already, its calibrations hold for the corrected item.
    listed = item_versions.version_from_row(_listed(conn, bank_id, name))
    right = [v.marking_id for v in (listed, reference) if same_marking(v.item, corrected)]
    return Correction(
        bank_id, reference, corrected, right[0] if right else new_id(), marking.only_worth
    )


def plan(conn: Connection, correction: Correction, stamp: Stamp) -> Plan:
    """Every exam of the bank that holds the wrong key is reached, in each version still in use."""
    name = correction.corrected.name
    items: dict[str, ItemVersion] = {}
    planned = {}
    for version_id in _versions_in_use(conn, correction.bank_id):
        version = versions.load(conn, version_id)
        held_id = version.blueprint.items.get(name)
        if not held_id or not correction.reaches(held := item_versions.load(conn, held_id)):
            continue
        corrected = items.get(held.id) or correction.applied_to(held, stamp)
        if corrected is not held:
            items[held.id] = corrected
        elif held.item.type is not None:
            continue
        blueprint = _corrected(conn, version, held, corrected)
        if blueprint != version.blueprint:
            procedure = blueprint.form.procedure
            planned[version.id] = replace(version, blueprint=blueprint, procedure=procedure)
    return Plan(correction, items, planned)


def misses_bank(conn: Connection, correction: Correction) -> bool:
    row = _listed(conn, correction.bank_id, correction.corrected.name)
    listed = item_versions.version_from_row(row)
    return not (correction.reaches(listed) or same_marking(listed.item, correction.corrected))


def lost_citations(conn: Connection, planned: Plan) -> list[str]:
    """The warnings that the new versions get. `add_items` must have stored their items."""
    title = select(exams.c.title).join_from(exam_versions, exams)
    found = (
        f"{conn.scalar(title.where(exam_versions.c.id == version_id))}: {warning}"
        for version_id, version in planned.versions.items()
        for warning in citing.kept(conn, version.blueprint.standard, version.blueprint, {})[1]
    )
    return list(dict.fromkeys(found))


def add_items(conn: Connection, planned: Plan) -> None:
    """Nothing points at them until `store`, so a preview may mark by them and change nothing."""
    if rows := [item_versions.version_row(version) for version in planned.items.values()]:
        item_versions.add_version_rows(conn, rows)


def store(conn: Connection, planned: Plan, reason: str, stamp: Stamp) -> None:
    """From here on, new attempts get the corrected key. The bank must be locked."""
    name = planned.correction.corrected.name
    _correct_bank(conn, planned, stamp)
    for version in planned.versions.values():
        successor_id, exam_id = _add_successor(conn, version, name, stamp)
        done = {"item": name, "at": stamp.now, "actor": stamp.actor, "reason": reason}
        conn.execute(
            corrections.insert().values(version_id=version.id, successor_id=successor_id, **done)
        )
        audit.record(conn, stamp, "exam.key_corrected", exam_id, name)


def successor_rows(conn: Connection, bank_id: str) -> dict[str, Row]:
    query = (
        select(corrections, exam_versions.c.exam_id)
        .join(exam_versions, exam_versions.c.id == corrections.c.version_id)
        .join(exams)
        .where(exams.c.bank_id == bank_id)
    )
    return {row.version_id: row for row in conn.execute(query.order_by(corrections.c.at))}


def chain(rows: Mapping[str, Row], version_id: str) -> list[Row]:
    """The corrections that lead from a version to the one that stands in its place."""
    found = []
    while version_id in rows:
        found.append(rows[version_id])
        version_id = rows[version_id].successor_id
    return found


def missed(conn: Connection, bank_id: str) -> Iterator[tuple[str, str]]:
    """Each exam version in use that holds a key which was corrected elsewhere, and its item."""
    wrong = set()
    for row in successor_rows(conn, bank_id).values():
        old, new = (
            _marking_id(conn, each, row.item) for each in (row.version_id, row.successor_id)
        )
        if old != new:
            wrong.add((row.item, old))
    for version_id in _versions_in_use(conn, bank_id) if wrong else ():
        blueprint = versions.load(conn, version_id).blueprint
        for name, marking_id in sorted(wrong) if blueprint.marking == "cutline" else ():
            if name in blueprint.items and _marking_id(conn, version_id, name) == marking_id:
                yield version_id, name


def _marking_id(conn: Connection, version_id: str, name: str) -> str:
    return item_versions.load(
        conn, versions.load(conn, version_id).blueprint.items[name]
    ).marking_id


def _versions_in_use(conn: Connection, bank_id: str) -> list[str]:
    in_use = or_(
        exam_versions.c.id == exams.c.version_id,
        exists().where(attempts.c.version_id == exam_versions.c.id),
        exists().where(corrections.c.successor_id == exam_versions.c.id),
    )
    query = select(exam_versions.c.id).join(exams).where(exams.c.bank_id == bank_id, in_use)
    query = query.where(~exists().where(corrections.c.version_id == exam_versions.c.id))
    return list(
        conn.scalars(query.order_by(exam_versions.c.id == exams.c.version_id, exam_versions.c.id))
    )


def _corrected(
    conn: Connection, version: Version, held: ItemVersion, corrected: ItemVersion
) -> Blueprint:
    """A caller's marks follow no key of Cutline's, but they do follow a worth."""
    blueprint, name = version.blueprint, held.item.name
    form, cut_source = blueprint.form.after_key_correction(name), blueprint.cut_source
    same_worth = held.item.marks == corrected.item.marks
    if blueprint.marking == "caller" and name not in form.facts.dropped and same_worth:
        return blueprint
    if isinstance(form, Fixed) and held.item.possible_marks() != corrected.item.possible_marks():
        row = one(conn, select(exam_versions.c.request).filter_by(id=version.id), "version")
        asked = Content.model_validate(row.request)
        form = with_marks_corrected(form, corrected.item, asked.cut_scores, asked.item_count)
        cut_source = cut_source_of(form)
    items = blueprint.items | {name: corrected.id}
    return blueprint.model_copy(update={"items": items, "form": form, "cut_source": cut_source})


def _listed(conn: Connection, bank_id: str, name: str) -> Row:
    query = select(item_version_table).join(bank_items)
    here = banks.listed_in(conn, bank_id), bank_items.c.name == name
    return one(conn, query.where(*here), "item")


def _correct_bank(conn: Connection, planned: Plan, stamp: Stamp) -> None:
    correction = planned.correction
    row = _listed(conn, correction.bank_id, correction.corrected.name)
    listed = item_versions.version_from_row(row)
    corrected = planned.items.get(listed.id) or correction.applied_to(listed, stamp)
    if corrected is listed and listed.item.type is None and planned.versions:
        # It has no key here to change. As a new version it is dropped from later exams too.
        version_id = new_id()
        corrected = ItemVersion(
            version_id, listed.id, listed.number + 1, version_id, listed.item, stamp.now
        )
    if corrected is listed:
        return
    if listed.id not in planned.items:
        item_versions.add_version_rows(conn, [item_versions.version_row(corrected)])
    in_draft = partial(correction.applied_to, stamp=stamp)
    approving.key_corrected(conn, correction.bank_id, corrected, in_draft, stamp)
    audit.record(conn, stamp, "bank.key_corrected", correction.bank_id, corrected.item.name)


def _add_successor(conn: Connection, version: Version, name: str, stamp: Stamp) -> tuple[str, str]:
    columns = exam_versions.c["exam_id", "request", "figures", "leaks", "warnings"]
    old = one(conn, select(*columns).where(exam_versions.c.id == version.id), "version")
    exam = exams.c.id == old.exam_id
    current_id = conn.execute(locked(select(exams.c.version_id).where(exam))).scalar_one()
    form, warnings = version.blueprint.form, old.warnings
    if name in form.facts.dropped:
        warnings = [
            *warnings,
            f"{name} is left out, as its marking was corrected. The figures still count it.",
        ]
    blueprint, lost = citing.kept(conn, version.blueprint.standard, version.blueprint, {})
    leaks = Leaks.model_validate(old.leaks) if old.leaks else None
    draft = Draft(blueprint, old.figures, list(dict.fromkeys([*warnings, *lost])), leaks)
    content = Content.model_validate(old.request)
    successor_id = publishing.add_version(conn, old.exam_id, content, draft, stamp)
    if current_id != version.id:
        conn.execute(exams.update().where(exam).values(version_id=current_id))
    return successor_id, old.exam_id
