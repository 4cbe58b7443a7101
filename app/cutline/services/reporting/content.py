"""Which topics a version's attempts covered, and how each question worked."""

from collections.abc import Mapping, Sequence

import numpy as np

from cutline.engine.analysis.dif import unfairness
from cutline.engine.analysis.findings import GroupDifference
from cutline.engine.analysis.items import ENOUGH_ANSWERS
from cutline.engine.reporting.answers import SAMPLE_CELLS
from cutline.engine.reporting.items import ItemResult, between_groups
from cutline.services.exams.versions import Version
from cutline.services.reporting.counts import FEWEST_PEOPLE, too_few
from cutline.services.reporting.document import Coverage, ItemFigures, Topic
from cutline.services.reporting.marks import Marked
from cutline.services.reporting.measuring import Measured
from cutline.services.reporting.sittings import Sitting
from cutline.wording import counted, listed

FEWEST_FOR_DIF, MOST_DIF_GROUPS = 50, 5
Shown = Mapping[str | None, Sequence[Sitting]]


def content(version: Version, marked: Marked, found: Measured, groups: Shown) -> Coverage:
    lines, compared = _items(version, marked, found, groups)
    people = marked.answers.people
    return Coverage(
        topics_say="What the attempts were really asked about, beside what the version holds."
        if people >= FEWEST_PEOPLE
        else too_few(people, FEWEST_PEOPLE),
        topics=_topics(marked, lines),
        items_say=_about_items(version, found, people, compared),
        items=lines,
    )


def _items(
    version: Version, marked: Marked, found: Measured, groups: Shown
) -> tuple[list[ItemFigures], list[str]]:
    form, answers = version.blueprint.form, marked.answers
    given, earned = answers.by_item(), answers.by_item(answers.mark)
    differences, compared = _differences(marked, found, groups)
    modelled = len(version.procedure.items) if version.procedure else len(marked.names)
    lines = []
    for column, name in enumerate(marked.names):
        own = found.items[column] if found.items else ItemResult()
        count, worth = int(given[column]), answers.worth[column]
        dif = differences[column] if differences and count >= 2 * FEWEST_FOR_DIF else ()
        trial = column >= modelled
        lines.append(
            ItemFigures(
                item=name,
                topic=form.topics.get(name),
                use="dropped" if name in form.facts.dropped else "trial" if trial else "scored",
                marks=worth,
                answers=count,
                share_right=earned[column] / count / worth if count >= ENOUGH_ANSWERS else None,
                discrimination=own.discrimination,
                dif=dif,
                flags=(*own.flags, *unfairness(dif)),
            )
        )
    return lines, compared


def _differences(
    marked: Marked, found: Measured, groups: Shown
) -> tuple[list[tuple[GroupDifference, ...]], list[str]]:
    answers = marked.answers.first(len(found.matching)).fitting(SAMPLE_CELLS)
    sample = {each.id for each in marked.sittings[: answers.people]}
    members = {name: sample.intersection(e.id for e in own) for name, own in groups.items() if name}
    large = [name for name, own in members.items() if len(own) >= FEWEST_FOR_DIF][:MOST_DIF_GROUPS]
    if len(large) < 2:
        return [], []
    group_of = {attempt: name for name in large for attempt in members[name]}
    labels = [group_of.get(each.id) for each in marked.sittings[: answers.people]]
    return between_groups(answers, found.matching[: answers.people], labels), large


def _about_items(version: Version, found: Measured, people: int, compared: list[str]) -> list[str]:
    estimated = version.blueprint.form.facts.ends_when_clear
    says = [
        "Share right is the mean share of a question's marks among those who were given it, and "
        f"needs {ENOUGH_ANSWERS} answers."
    ]
    if version.blueprint.form.facts.adapts:
        says[0] += " Harder questions go to stronger candidates, so it does not measure difficulty."
    says.append(
        "Discrimination is how far doing well on a question goes with "
        + (
            "the ability that the other answers show, in place of the usual correlation with a "
            "total that these attempts do not have"
            if estimated
            else "doing well on the rest of the paper"
        )
        + ": 0.2 or more is useful, and below 0 suggests a wrong key."
    )
    if not found.items:
        says[1] += f" {found.lacking}"
    elif estimated and found.item_people < people:
        says[1] += f" It rests on {counted(found.item_people, 'attempt')} chosen at random."
    says.append(
        f"Equally able candidates were compared between groups ({listed(compared)}) by the "
        "Mantel-Haenszel test, and a question that clearly favours one is remarked on."
        if compared
        else "No question was checked for favouring a group: that needs two groups with "
        f"{FEWEST_FOR_DIF} finished first attempts each."
    )
    return says


def _topics(marked: Marked, lines: Sequence[ItemFigures]) -> list[Topic]:
    answers, enough = marked.answers, marked.answers.people >= FEWEST_PEOPLE
    scored = [line for line in lines if line.use == "scored"]
    names = sorted({e.topic for e in scored}, key=lambda name: (not name, (name or "").casefold()))
    if not any(names):
        return []
    places = {name: place for place, name in enumerate(names)}
    topic_of = np.array([places[e.topic] if e.use == "scored" else len(names) for e in lines])
    given, size = answers.by_item(), len(names) + 1
    questions, asked, marks = (
        np.bincount(topic_of, each, size)[:-1] for each in (None, given, given * answers.worth)
    )
    met = np.zeros((size, answers.people), bool)
    met[topic_of[answers.item], answers.person] = True
    return [
        Topic(
            topic=name,
            questions=int(questions[place]),
            mean_given=asked[place] / answers.people if enough else None,
            share_of_marks=marks[place] / marks.sum() if enough else None,
            attempts_with=float(met[place].mean()) if enough else None,
        )
        for name, place in places.items()
    ]
