"""The part of a bank that staff chose, by topic or by name, or why it cannot be given."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from cutline.db.tables.banks import bank_items
from cutline.engine import Calibration, Design, parse_design
from cutline.engine.design.keys import unsupported
from cutline.engine.model.testlets import NO_TOPIC
from cutline.errors import InvalidInput
from cutline.services.banks.banks import listed_in
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exams.content import AdaptiveChoices
from cutline.services.exams.kinds.draws import Testlet
from cutline.services.exams.kinds.topic_sets import groups_of
from cutline.wording import counted, listed


class Labels(NamedTuple):
    topic: str | None
    testlet: str | None


def labels_of(versions: Mapping[str, ItemVersion]) -> dict[str, Labels]:
    return {name: Labels(each.item.topic, each.item.testlet) for name, each in versions.items()}


def labels_in_use(conn: Connection, bank_id: str) -> dict[str, Labels]:
    query = select(*bank_items.c["name", "topic", "testlet"]).where(listed_in(conn, bank_id))
    rows = conn.execute(query.filter_by(state="active").order_by(bank_items.c.position))
    return {row.name: Labels(row.topic, row.testlet) for row in rows}


def wanted_topics(choices: AdaptiveChoices) -> dict[str, float]:
    return {topic: number for topic, number in (choices.topics or {}).items() if number}


def within(choices: AdaptiveChoices, bank: Mapping[str, Labels]) -> list[str]:
    """The names that the choice covers, in its order."""
    if choices.items:
        return [name for name in choices.items if name in bank]
    if not (wanted := wanted_topics(choices)):
        return list(bank)
    out = {name for name, own in bank.items() if (own.topic or NO_TOPIC) not in wanted}
    broken = {bank[name].testlet for name in out} - {None}
    return [name for name, own in bank.items() if name not in out and own.testlet not in broken]


def chosen(choices: AdaptiveChoices, bank: Mapping[str, Labels]) -> tuple[list[str], list[str]]:
    """The names, and warnings. Whatever was asked for and is not there is refused by name."""
    names = within(choices, bank)
    if choices.items:
        return names, _check_items(choices.items, bank)
    return names, _check_topics(choices, bank, names) if choices.topics else []


def sure_set(
    testlets: Sequence[Testlet], topics: Mapping[str, str], wanted: Mapping[str, int]
) -> tuple[int, ...]:
    """The places of some testlets that give exactly what is wanted."""
    found = set[Testlet]()
    for group in groups_of(testlets, topics, wanted):
        if not (own := group.any_set()):
            numbers = listed([f"{number} on {topic}" for topic, number in group.wanted.items()])
            whole = [f"{t.items[0]} ({len(t.items)})" for t in group.testlets if len(t.items) > 1]
            enemies = sorted({name for each in group.testlets for name in each.enemies})
            raise unsupported(
                f"No set of questions was found with exactly {numbers}. "
                + (f"Testlets are given whole: those from {listed(whole)}. " if whole else "")
                + (f"Enemies are kept apart: {listed(enemies)}. " if enemies else "")
                + "Change the numbers, or add questions."
            )
        found.update(own)
    return tuple(place for place, each in enumerate(testlets) if each in found)


def never_drawn(
    testlets: Sequence[Testlet], topics: Mapping[str, str], wanted: Mapping[str, int]
) -> list[str]:
    too_long = [
        each.items[0]
        for each in testlets
        if not Counter(topics.get(name, NO_TOPIC) for name in each.items) <= Counter(wanted)
    ]
    message = "are never given, as they hold more of a topic than is wanted."
    return [f"The testlets that begin with {listed(too_long)} {message}"] if too_long else []


def chosen_part(
    choices: AdaptiveChoices, calibration: Calibration, versions: Mapping[str, ItemVersion]
) -> tuple[Calibration, list[str], list[str]]:
    """The calibration of the chosen items, the names of all that were chosen, and warnings."""
    calibrated = {each.item: Labels(each.topic, each.testlet) for each in calibration.items}
    names, warnings = chosen(choices, labels_of(versions) | calibrated)
    kept = set(names)
    items = tuple(each for each in calibration.items if each.item in kept)
    usable = [each for each in items if not each.withheld]
    if bare := sorted(wanted_topics(choices).keys() - {each.topic or NO_TOPIC for each in usable}):
        raise unsupported(f"No calibrated question can be given on {listed(bare)}.")
    if choices.items and (unscored := [name for name in names if name not in calibrated]):
        if not items:
            raise unsupported(f"None of the chosen questions is calibrated: {listed(unscored)}.")
        warnings.append(f"Chosen but not scored, as they are not calibrated: {listed(unscored)}.")
    if left_out := len(calibration.items) - len(items):
        effect = (
            "The pass mark is the same share of the chosen questions' marks, so a result speaks "
            "for those alone."
            if calibration.total or choices.cut_scores
            else "The levels are still those that were set on the whole calibration."
        )
        warnings.append(f"The choice leaves out {counted(left_out, 'question')}. {effect}")
    return calibration.model_copy(update={"items": items}), names, warnings


def design_with_shares(choices: AdaptiveChoices) -> Design | None:
    """An exam that decides each topic sets its own shares, so there `topics` only chooses."""
    design = choices.design or Design()
    if not choices.topics or design.decides == "topics":
        return choices.design
    keys = design.model_dump(exclude_unset=True)
    selection = keys.get("selection", {}) | {"topics": wanted_topics(choices)}
    return parse_design(keys | {"selection": selection})


def check_available(wanted: Mapping[str, int], topics: Sequence[str | None]) -> None:
    available = Counter(topic or NO_TOPIC for topic in topics)
    short = [
        f"{topic} has {available[topic]:,}, not {number:,}"
        for topic, number in wanted.items()
        if number > available[topic]
    ]
    if short:
        raise unsupported(f"There are too few questions to draw from: {'; '.join(short[:10])}.")


def _check_items(items: Sequence[str], bank: Mapping[str, Labels]) -> list[str]:
    if missing := [name for name in items if name not in bank]:
        raise InvalidInput(
            f"These questions are drafts, retired, or not in the bank: {listed(missing)}. Take "
            "them out of the choice, or restore or approve them.",
            code="unknown_item",
        )
    ticked, testlets = set(items), {bank[name].testlet for name in items} - {None}
    rest = [name for name, own in bank.items() if own.testlet in testlets and name not in ticked]
    return [f"Not chosen, though others of their testlet are: {listed(rest)}."] if rest else []


def _check_topics(
    choices: AdaptiveChoices, bank: Mapping[str, Labels], names: Sequence[str]
) -> list[str]:
    known = dict.fromkeys(own.topic or NO_TOPIC for own in bank.values())
    wanted, kept = wanted_topics(choices), set(names)
    # A topic that was left out may since have been retired, which changes nothing.
    if unknown := [topic for topic in wanted if topic not in known]:
        raise InvalidInput(
            f"No question in use has the topic {listed(unknown)}. The bank has: "
            f"{listed(list(known))}.",
            code="unknown_topic",
        )
    lost = [n for n, own in bank.items() if (own.topic or NO_TOPIC) in wanted and n not in kept]
    reason = f"Left out, as their testlets also hold a topic that is not wanted: {listed(lost)}."
    if bare := sorted(wanted.keys() - {bank[name].topic or NO_TOPIC for name in names}):
        raise unsupported(f"No question is left on {listed(bare)}. {reason}")
    return [reason] if lost else []
