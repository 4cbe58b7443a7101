"""Turn what staff ask for into a blueprint, or say why the bank cannot support it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cutline.engine.calibration.levels import level_names
from cutline.engine.design.keys import unsupported
from cutline.engine.explanations import full_test
from cutline.engine.model.calibration import Calibration
from cutline.engine.model.testlets import mutual_enemies, places_by_testlet
from cutline.engine.simulation.guessing import AT_RANDOM
from cutline.engine.simulation.leaks import Leaks
from cutline.engine.simulation.preflight import WORRYING_PASS_RATE
from cutline.errors import InvalidInput
from cutline.items.item import Item
from cutline.services.banks.calibrations import StoredCalibration
from cutline.services.banks.item_versions import ItemVersion
from cutline.services.exams import choosing
from cutline.services.exams.blueprint import Blueprint, Marking
from cutline.services.exams.calibrated_marks import in_marks_of
from cutline.services.exams.content import Content
from cutline.services.exams.fixed_leaks import fixed_leaks
from cutline.services.exams.kinds.adaptive import Adaptive
from cutline.services.exams.kinds.draws import Testlet
from cutline.services.exams.kinds.finishing_early import FinishingEarly
from cutline.services.exams.kinds.fixed import Fixed
from cutline.services.exams.kinds.random_sets import longest_set
from cutline.services.exams.paper_marks import (
    Paper,
    cut_source_of,
    early_pass_rate,
    outcomes_of,
    pass_rate,
    standard_in_words,
    strata,
)
from cutline.services.exams.pass_marks import who_passes, with_pass_mark
from cutline.services.exams.presets import with_preset
from cutline.services.exams.topic_marks import topic_shares, with_topic_marks
from cutline.wording import counted, listed
from cutline.workflows.figures import Assessor

# Adaptive selection never gives some items, so those with few answers ride as trial items too.
FEW_ANSWERS = 10
# A shorter quiz can be guessed whatever its pass mark.
SHORTEST_GUARDED = 10


@dataclass(frozen=True)
class Draft:
    blueprint: Blueprint
    figures: dict[str, Any] | None
    warnings: list[str]
    leaks: Leaks | None = None


def draft_fixed(content: Content, versions: Mapping[str, ItemVersion]) -> Draft:
    names, warnings = choosing.chosen(content, choosing.labels_of(versions))
    items = [versions[name].item for name in names]
    wanted = {topic: int(number) for topic, number in choosing.wanted_topics(content).items()}
    choosing.check_available(wanted, [item.topic for item in items])
    asked = sum(wanted.values()) or content.item_count or len(items)
    if not 0 < asked <= len(items):
        needed = counted(asked or 1, "item")
        source = "the choice" if content.items else "the bank"
        raise unsupported(f"The exam needs {needed}, but {source} has {len(items)}.")
    topics = {item.name: item.topic for item in items if item.topic}
    testlets, drawn = _testlets(items, items), asked < len(items)
    if wanted:
        length, sure_testlets = asked, choosing.sure_set(testlets, topics, wanted)
        warnings += choosing.never_drawn(testlets, topics, wanted)
    else:
        length, sure_testlets = longest_set(testlets, asked) if drawn else (asked, ())
    if not length:
        raise unsupported(f"Every testlet in the bank has more than {counted(asked or 1, 'item')}.")
    paper = Paper(outcomes_of(items), len(items), length, strata(names, topics, wanted))
    marks = paper.fields(content.cut_scores, asked)
    if content.levels and not content.cut_scores:
        raise unsupported("Levels need cut scores: a pass mark is never guessed.")
    form = Fixed(
        testlets=testlets,
        length=length,
        drawn=drawn,
        sure_testlets=sure_testlets,
        wanted=wanted,
        item_topics=topics,
        topic_marks=topic_shares(content.topic_marks, topics.values(), content.cut_scores),
        **marks,
    )
    if content.early_finish:
        form = FinishingEarly.of(form, content.early_finish)
    totals = form.totals
    blueprint = Blueprint(
        items={name: versions[name].id for name in names},
        marking=_marking(content, items),
        levels=level_names(len(totals) + 1, content.levels) if totals else (),
        cut_source=cut_source_of(form),
        form=form,
        draw_method="hash",
    )
    warnings += [*_set_warnings(form, asked), *_check_guessers(items, form), *_never_early(form)]
    return Draft(blueprint, None, warnings, fixed_leaks(form))


def draft_adaptive(
    content: Content,
    stored: StoredCalibration,
    versions: Mapping[str, ItemVersion],
    progress: Callable[[float], None],
) -> Draft:
    calibration, warnings = usable_part(stored, versions, content.include_withheld)
    calibration, names, left_out = choosing.chosen_part(content, calibration, versions)
    warnings += left_out
    calibration = with_pass_mark(calibration, content.cut_scores, content.design)
    asked = with_topic_marks(choosing.design_with_shares(content), content.topic_marks, calibration)
    design = with_preset(asked, content.preset, calibration, content.worse_mistake)
    scored = [versions[parameters.item].item for parameters in calibration.items]
    publication = Assessor(calibration).publish(design, guessers(scored), progress)

    calibrated = {item.name for item in scored} - little_known(calibration)
    items = [versions[name].item for name in names]
    trials = [item for item in items if content.trial_rate and item.name not in calibrated]
    if content.trial_rate and not trials:
        warnings.append("Every item is calibrated, so there are no trial items to give.")
    form = Adaptive(
        calibration=calibration.model_copy(update={"pilot": None}),  # no decision needs it
        design=publication.design,
        eligibility=publication.eligibility,
        trials=_testlets(trials, items),
        trial_rate=content.trial_rate,
    )
    if too_long := [each.items[0] for each in form.trials if len(each.items) > form.max_trials]:
        warnings.append(
            f"The trial rate leaves no room for the testlets that begin with {listed(too_long)}, "
            "so they are never given. Raise the rate."
        )
    # Where items are withheld or gone, staff must hear what the total has become.
    if len(calibration.items) < len(stored.calibration.items) or any(
        parameters.withheld for parameters in calibration.items
    ):
        warnings += filter(None, [full_test(form.procedure)])
    blueprint = Blueprint(
        items={item.name: versions[item.name].id for item in (*scored, *trials)},
        marking=_marking(content, [*scored, *trials]),
        levels=publication.design.levels or (),
        cut_source=_cut_source(content, calibration),
        form=form,
        draw_method="hash",
    )
    figures = publication.figures.model_dump(mode="json", exclude={"leaks"})
    return Draft(blueprint, figures, [*warnings, *publication.warnings], publication.figures.leaks)


def usable_part(
    stored: StoredCalibration,
    versions: Mapping[str, ItemVersion],
    include_withheld: tuple[str, ...] = (),
) -> tuple[Calibration, list[str]]:
    """The calibration of the items that are still in the bank, with the same key and options."""
    usable, stale, misfits, reweighed = [], [], [], []
    for parameters in stored.calibration.items:
        version = versions.get(parameters.item)
        if version is None or version.marking_id != stored.marking_ids[parameters.item]:
            stale.append(parameters.item)
            continue
        item = version.item
        fitted = in_marks_of(item, parameters)
        if fitted is None:
            misfits.append(item.name)
            continue
        if fitted.outcomes[-1] != parameters.outcomes[-1]:
            reweighed.append(item.name)
        current = {
            "topic": item.topic or parameters.topic,
            "testlet": item.testlet or parameters.testlet,
            "enemies": item.enemies or parameters.enemies,
            "withheld": parameters.withheld and item.name not in include_withheld,
        }
        usable.append(fitted.model_copy(update=current))
    if misfits and not usable:
        raise unsupported(
            f"The calibration has curves for marks that its items cannot give ({listed(misfits)}). "
            "Give the items their partial credit, or calibrate again."
        )
    if not usable:
        raise unsupported("Every calibrated item has been retired or changed. Calibrate again.")
    warnings = []
    if stale:
        warnings.append(f"Not scored, as retired or changed since calibration: {listed(stale)}.")
    if misfits:
        warnings.append(f"Not scored, as calibrated for marks they cannot give: {listed(misfits)}.")
    if reweighed:
        warnings.append(
            f"Counted at their worth in the bank, not the calibration's: {listed(reweighed)}."
        )
    if withheld := [parameters.item for parameters in usable if parameters.withheld]:
        warnings.append(f"Left out until someone decides about them: {listed(withheld)}.")
    return stored.calibration.model_copy(update={"items": tuple(usable)}), warnings


def little_known(calibration: Calibration) -> set[str]:
    """The items whose want of answers keeps a calibration provisional."""
    return {
        item.item
        for item in calibration.items
        if calibration.provisional
        and not (item.withheld or item.level)
        and item.answers is not None
        and item.answers < FEW_ANSWERS
    }


def guessers(items: list[Item]) -> dict[str, dict[str, float]] | None:
    if any(item.type is None for item in items):
        return None
    at_random = {item.name: item.guess_chance() for item in items}
    habits = {
        AT_RANDOM: at_random,
        "always picks the first option": {item.name: item.first_option_chance() for item in items},
    }
    ticking = {item.name: share for item in items if (share := item.tick_all_share())}
    return habits | ({"ticks every option": at_random | ticking} if ticking else {})


def _check_guessers(items: list[Item], form: Fixed) -> list[str]:
    """Warn of a pass mark that guessing can reach, and refuse one that it usually does."""
    warnings = []
    for habit, chances in (guessers(items) or {}).items() if form.totals else ():
        rate = pass_rate(form, chances)
        if isinstance(form, FinishingEarly):
            rate = max(rate, early_pass_rate(form, chances))
        message = (
            f"Someone who {habit} reaches the pass mark {rate:.0%} of the time. Raise the mark, "
            + ("or give more questions." if habit == AT_RANDOM else "or shuffle the options.")
        )
        if rate > 0.5 and form.length >= SHORTEST_GUARDED and len(form.totals) == 1:
            raise InvalidInput(message, code="guessable_design")
        if rate > WORRYING_PASS_RATE:
            warnings.append(message)
    return warnings


def _never_early(form: Fixed) -> list[str]:
    if not isinstance(form, FinishingEarly):
        return []
    if len(form.testlets) == 1:
        return ["Nobody can finish early, because all the questions are in one testlet."]
    if (fewest := form.early_finish.min_items) >= form.length:
        return [f"Nobody can finish early, because {counted(fewest, 'question')} must be asked."]
    return []


def _set_warnings(form: Fixed, asked: int) -> list[str]:
    if form.length < asked:
        marks = f" The levels need {standard_in_words(form)}."
        return [
            f"Everyone gets {counted(form.length, 'question')}, not {asked}, because a testlet "
            f"is given whole and enemies are kept apart.{marks if form.totals else ''}"
        ]
    if form.totals and Paper.of(form).varies:
        return [
            "The questions are not all worth the same, so some sets are out of more marks than "
            f"others. The levels need {standard_in_words(form)}."
        ]
    if not form.drawn and (enemies := sorted({e for each in form.testlets for e in each.enemies})):
        return [
            f"Everyone gets every question, even those that are enemies: {listed(enemies)}. "
            "A smaller random set keeps them apart."
        ]
    return []


def _testlets(items: Sequence[Item], bank: Sequence[Item]) -> tuple[Testlet, ...]:
    enemies = mutual_enemies({item.name: item.enemies for item in bank})
    places = places_by_testlet(item.testlet for item in items)
    groups = (tuple(items[place].name for place in group) for group in places)
    return tuple(
        Testlet(items=names, enemies=tuple(sorted({e for n in names for e in enemies[n]})))
        for names in groups
    )


def _marking(content: Content, items: list[Item]) -> Marking:
    without_text = [item.name for item in items if item.html is None]
    if without_text and content.marking == "cutline":
        raise unsupported(
            f"Cutline cannot show or mark items that have no question ({listed(without_text)}). "
            "Set marking to 'caller', or upload the questions."
        )
    return content.marking or ("caller" if without_text else "cutline")


def _cut_source(content: Content, calibration: Calibration) -> str:
    source = calibration.cut_source or "The levels of the imported parameters"
    if content.design and content.design.ability.cuts:
        cuts = content.design.ability.cuts
        shown = (
            [f"{n} {c:g}" for n, c in cuts.items()] if isinstance(cuts, dict) else map(str, cuts)
        )
        source = f"Set when publishing: cuts on ability at {', '.join(shown)}"
    rule = who_passes(calibration.dimensions, content.design)
    return f"{source}. {rule}" if rule else source
