"""How an item's entry in its bank changes as it is written and approved.

Exams get `Listed.version`, and only while its state is `active`. An edit waits beside it as
`Listed.draft`. An item with no approved version is its own draft, and is never `active`.
"""

from dataclasses import replace
from datetime import datetime

from cutline.items.item import Item, same_marking
from cutline.services.access.audit import Stamp
from cutline.services.banks.banks import Listed
from cutline.services.banks.item_versions import ItemVersion, next_version


def written(old: Listed | None, item: Item, stamp: Stamp) -> Listed:
    """With `item` as its draft. It is `old` itself if nothing differs."""
    if old is None:
        first = next_version(None, item, stamp.now)
        return Listed(first, "draft", first, (stamp.actor,))
    if item == old.newest.item:
        return old
    if old.approved and item == old.approved.item:
        return replace(old, draft=None)
    draft = _after(old.newest, old.approved, item, stamp.now)
    entry = replace(old, version=old.approved or draft, draft=draft)
    return with_writer(entry if old.draft else replace(entry, writers=()), stamp.actor)


def with_writer(entry: Listed, actor: str) -> Listed:
    return replace(entry, writers=(*(each for each in entry.writers if each != actor), actor))


def approved(entry: Listed) -> Listed:
    state = "active" if entry.state == "draft" else entry.state
    return replace(entry, version=entry.newest, draft=None, state=state)


def withdrawn(entry: Listed) -> Listed:
    """With no approved version."""
    state = "draft" if entry.state == "active" else entry.state
    return replace(entry, version=entry.newest, draft=entry.newest, state=state)


def restored(entry: Listed) -> Listed:
    return replace(entry, state="active" if entry.approved else "draft")


def described(entry: Listed, author: str | None, reference: str | None) -> Listed:
    return replace(
        entry,
        author=entry.author if author is None else author,
        reference=entry.reference if reference is None else reference,
    )


def corrected(entry: Listed, version: ItemVersion, draft: Item, now: datetime) -> Listed:
    """With `version` for exams. An edit that was waiting follows it, as `draft`."""
    if not entry.approved:
        return replace(entry, version=version, draft=version)
    if not entry.draft or draft == version.item:
        return replace(entry, version=version, draft=None)
    # Numbered after the old draft, so that a form opened on that one is seen to be stale.
    following = replace(next_version(version, draft, now), number=entry.draft.number + 1)
    return replace(entry, version=version, draft=following)


def _after(
    newest: ItemVersion, given: ItemVersion | None, item: Item, now: datetime
) -> ItemVersion:
    """A key that one draft changed and the next put back leaves the calibration standing."""
    version = next_version(newest, item, now)
    if given and same_marking(given.item, item):
        return replace(version, marking_id=given.marking_id)
    return version
