"""Which column of a bank table is which."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cutline.errors import InvalidInput
from cutline.formats.banks.review_fields import REVIEW_COLUMNS
from cutline.formats.banks.table.difficulties import are_difficulties, are_levels
from cutline.formats.banks.table.item_fields import needs_no_answer
from cutline.formats.banks.table.notation import joined
from cutline.formats.io.read_table import Table, heading_key
from cutline.formats.parameter_columns import ParameterColumns, is_parameter, parameter_columns
from cutline.items.item import OPTION_IDS
from cutline.wording import listed

# Each column's headings, best first, without case, spaces or punctuation.
_HEADINGS = {
    "item": "item itemid itemname itemcode questionid qid id name questionname code identifier "
    "label truefalsename shortanswername essayname title questiontitle",
    "question": "question questiontext stem itemstem questionstem prompt itemtext questions "
    "questionwording text frage pregunta enonce",
    "type": "type questiontype itemtype qtype",
    "format": "format textformat markup",
    "marks": "marks points worth maxmarks maxpoints maxscore defaultgrade defaultmark mark",
    "partial_credit": "partialcredit",
    "answer_feedback": "answerfeedback",
    "tolerance": "tolerance margin",
    "answer_unit": "answerunit",  # a plain "unit" is more often part of a course
    "weights": "weights fraction",
    "case_sensitive": "casesensitive usecase",
    "exact": "exact exactmatch",
    "wildcards": "wildcards",
    "rejected": "rejected rejectedanswers",
    "shuffle": "shuffle shuffleanswers shuffleoptions",
    "passage": "passage stimulus passagetext readingpassage",
    "media": "media image picture audio imagefile audiofile soundfile video videofile",
    "alt": "alt alttext imagealt imagedescription",
    "feedback": "feedback generalfeedback explanation rationale",
    "topic": "topic category contentarea subject group",
    "testlet": "testlet passageid",
    "dimension": "dimension",
    "enemies": "enemies enemy enemyitems",
    "difficulty": "difficulty difficultylevel",
    "status": "status reviewstatus approvalstatus itemstatus questionstatus approved",
    "author": "author authors writer itemwriter writtenby createdby",
    "reference": "reference references citation source",
    "comments": "comments comment reviewcomments reviewercomments notes note",
    "level": "level cefr cefrlevel questionlevel itemlevel niveau nivel",
}
_RANKED = {
    heading: (column, rank)
    for column, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split())
}
_OPTION = re.compile(r"(?:option|choice|opt|alternative|answeroption|answerchoice)([a-z]|\d\d?)")
_ANSWER = re.compile(r"answer([a-h]|\d\d?)")
_KEY = re.compile(
    r"(?:key|answerkey|correct(?:answers?|options?|choice|response)?|rightanswer|answers?|ans"
    r"|acceptedanswers?|solution|antwort|respuesta|reponse)\d?"
)
# Columns about one option, which are gathered into one field.
_PER_OPTION = {
    "answer_feedback": re.compile(
        r"feedback(?:option)?([a-z]|\d\d?)|(?:option|choice)?([a-z]|\d\d?)feedback"
    ),
    "option_marks": re.compile(r"choice(\d\d?)score"),  # TAO's
}
_DISTRACTOR = re.compile(r"(?:distractor|(?:incorrect|wrong)(?:answer|option)?)\d?")

IGNORE = "ignore"
# What a mapping may call a column, besides further options and the parameters.
COLUMNS = ("item", "question", *OPTION_IDS[:8], "answer", *list(_HEADINGS)[2:], IGNORE)


class UnknownColumns(InvalidInput):
    code = "unknown_columns"

    def __init__(self, filename: str, found: Sequence[str], needed: Sequence[str]) -> None:
        self.filename, self.found, self.needed = filename, list(filter(None, found)), list(needed)
        super().__init__(
            f"{filename}: cannot tell which column is {' and which is '.join(needed)}. "
            f"Found: {listed(self.found, 40)}. Needed: question, answer and, for options, "
            "A, B, C ... A table without questions needs item and one of key, topic, dimension "
            "or difficulty. Rename the columns, or give a mapping from theirs to these."
        )

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.filename, self.found, self.needed)


@dataclass(frozen=True)
class Columns:
    named: dict[str, int]
    options: dict[str, int]
    answers: list[int]
    distractors: list[int]
    parameters: ParameterColumns | None
    defaults: dict[str, str]  # what another tool's headings imply for every row
    unused: list[int]
    per_option: dict[str, dict[str, int]]
    media: list[int]  # a question may have a picture in one column and a recording in another

    def fields(self, cells: Sequence[str]) -> dict[str, str]:
        """One row under Cutline's own column names."""
        fields = self.defaults | {
            name: cells[index]
            for name, index in (self.named | self.options).items()
            if cells[index]
        }
        answers = [cells[index] for index in self.answers if cells[index]]
        fields["answer"] = "|".join(answers)
        if files := [cells[index] for index in self.media if cells[index]]:
            fields["media"] = "|".join(files)
        for name, columns in self.per_option.items():
            if said := [f"{id}={cells[index]}" for id, index in columns.items() if cells[index]]:
                fields[name] = "|".join(filter(None, (fields.get(name), joined(said))))
        if wrong := [cells[index] for index in self.distractors if cells[index]]:
            fields |= dict(zip(OPTION_IDS, [*answers, *wrong], strict=False))
            # The right option always comes first here, so the order must not be kept.
            fields |= {"answer": ",".join(OPTION_IDS[: len(answers)]), "shuffle": "yes"}
        return fields


def is_heading(heading: str, *, with_review: bool = False) -> bool:
    """“Author” or “Status” alone makes no header: a title block above one has them too."""
    key = heading_key(heading)
    return (
        (key in _RANKED and (with_review or _RANKED[key][0] not in REVIEW_COLUMNS))
        or bool(_KEY.fullmatch(key) or _OPTION.fullmatch(key))
        or is_parameter(heading)
    )


def check_mapping(mapping: Mapping[str, str], tables: Sequence[Table]) -> None:
    found = [heading for table in tables for heading in table.header if heading]
    for theirs, ours in mapping.items():
        if heading_key(theirs) not in map(heading_key, found):
            raise InvalidInput(
                f"{tables[0].filename} has no column “{theirs}” to map. Found: {listed(found, 40)}."
            )
        is_known = ours.upper() in OPTION_IDS or is_heading(ours, with_review=True)
        if ours not in ("", IGNORE) and not is_known:
            raise InvalidInput(f"“{ours}” is not a bank column. Use one of: {', '.join(COLUMNS)}.")


def find_columns(table: Table, mapping: Mapping[str, str]) -> Columns:
    renamed = {heading_key(theirs): ours or IGNORE for theirs, ours in mapping.items()}
    header = [renamed.get(heading_key(heading), heading) for heading in table.header]
    mapped = {i for i, heading in enumerate(table.header) if heading_key(heading) in renamed}
    keys = [heading_key(heading) for heading in header]
    named = _named_columns(table, keys, mapped)
    has_text = "question" in named
    parameters = parameter_columns(table, header, bare_letters=not has_text)
    taken = set(parameters.indexes if parameters else ())
    named = _by_content(table, {name: at for name, at in named.items() if at not in taken})
    options, answers = _options_and_answers(table, keys, mapped, taken)
    distractors = [] if options else [i for i, key in enumerate(keys) if _DISTRACTOR.fullmatch(key)]
    taken |= {*named.values(), *options.values(), *answers, *distractors}
    per_option = _per_option(keys, options)
    taken |= {index for each in per_option.values() for index in each.values()}
    media = [i for i, key in enumerate(keys) if key in _HEADINGS["media"].split()]
    taken |= set(media)
    unused = [
        index
        for index, heading in enumerate(header)
        if index not in taken and heading != IGNORE and any(cells[index] for _, cells in table.rows)
    ]
    if "item" not in named and not has_text and unused and not header[unused[0]]:
        named["item"] = unused.pop(0)  # R's row names
    columns = Columns(
        named, options, answers, distractors, parameters, _defaults(keys), unused, per_option, media
    )
    if needed := _missing(table, columns):
        raise UnknownColumns(table.filename, table.header, needed)
    return columns


def _named_columns(table: Table, keys: list[str], mapped: set[int]) -> dict[str, int]:
    named: dict[str, int] = {}
    known = [index for index, key in enumerate(keys) if key in _RANKED]
    for index in sorted(known, key=lambda i: (i not in mapped, _RANKED[keys[i]][1])):
        first = named.setdefault(column := _RANKED[keys[index]][0], index)
        if column in REVIEW_COLUMNS and column != "status":
            continue  # a second one is reported as unused
        if first != index and keys[first] == keys[index] and (first in mapped) == (index in mapped):
            raise _repeated(table, first, index)
    return named


def _by_content(table: Table, named: dict[str, int]) -> dict[str, int]:
    """People head levels "difficulty", and difficulties "level"."""
    for given, meant, holds in (
        ("difficulty", "level", are_levels),
        ("level", "difficulty", are_difficulties),
    ):
        column = (cells[named[given]] for _, cells in table.rows)
        if given in named and meant not in named and holds(column):
            return {meant if name == given else name: index for name, index in named.items()}
    return named


def _options_and_answers(
    table: Table, keys: list[str], mapped: set[int], taken: set[int]
) -> tuple[dict[str, int], list[int]]:
    free = {index: key for index, key in enumerate(keys) if index not in taken}
    labels = {i: found[1] for i, key in free.items() if (found := _OPTION.fullmatch(key))}
    letters = {i: key for i, key in free.items() if key.upper() in OPTION_IDS}
    if "a" in letters.values():
        labels |= letters
    numbered = {i: found[1] for i, key in free.items() if (found := _ANSWER.fullmatch(key))}
    answers = [index for index, key in free.items() if _KEY.fullmatch(key)]
    # "Answer 1", "Answer 2" are the options where another column says which is right.
    if not labels and (set(answers) - set(numbered) or "a" in numbered.values()):
        labels, answers = numbered, [index for index in answers if index not in numbered]
    answers = [index for index in answers if index in mapped] or _one_family(answers, keys)
    options: dict[str, int] = {}
    for index, label in labels.items():
        if label.isdigit() and not 1 <= int(label) <= len(OPTION_IDS):
            raise InvalidInput(f"{table.filename}: number the options from 1, up to 26.")
        id = OPTION_IDS[int(label) - 1] if label.isdigit() else label.upper()
        if options.setdefault(id, index) != index:
            raise _repeated(table, options[id], index)
    return dict(sorted(options.items())), answers


def _per_option(keys: list[str], options: Mapping[str, int]) -> dict[str, dict[str, int]]:
    ids = {label: id for id in options for label in (id.lower(), str(OPTION_IDS.index(id) + 1))}
    columns: dict[str, dict[str, int]] = {}
    for name, pattern in _PER_OPTION.items():
        for index, key in enumerate(keys):
            if (found := pattern.fullmatch(key)) and (id := ids.get(found[found.lastindex or 0])):
                columns.setdefault(name, {})[id] = index
    return columns


def _one_family(answers: list[int], keys: list[str]) -> list[int]:
    """Correct1 and Correct2 are two answers, but a Solution beside an Answer is something else."""
    families = {index: keys[index].rstrip("0123456789") for index in answers}
    best = min(
        families.values(),
        key=lambda name: (name in ("key", "solution"), name != "answer"),
        default="",
    )
    return [index for index in answers if families[index] == best]


def _repeated(table: Table, first: int, second: int) -> InvalidInput:
    return InvalidInput(
        f"{table.filename}: the columns “{table.header[first]}” and “{table.header[second]}” mean "
        "the same. Remove one. Beside a question, the parameters are irt_a, irt_b and irt_c."
    )


def _defaults(keys: list[str]) -> dict[str, str]:
    if "minchoices" in keys or "maxchoices" in keys:
        return {"format": "html"}  # TAO's template
    kinds = [kind for kind in ("truefalse", "shortanswer", "essay") if f"{kind}name" in keys]
    return {"type": kinds[0]} if kinds else {}


def _missing(table: Table, columns: Columns) -> list[str]:
    if "question" in columns.named:
        has_keys = columns.answers or any(
            needs_no_answer(columns.fields(cells)) for _, cells in table.rows[:200]
        )
        return [] if has_keys or columns.defaults.get("type") == "essay" else ["answer"]
    describes = columns.named.keys() & {
        "topic",
        "dimension",
        "testlet",
        "difficulty",
        "enemies",
        "marks",
    }
    # A file of answers has an id and a level too, beside a column for each item.
    if "level" in columns.named and len(columns.unused) < 2:
        describes.add("level")
    is_item_table = columns.parameters or (
        "item" in columns.named and (describes or columns.answers)
    )
    # Sentences under an unknown heading are probably the questions: never drop them unasked.
    has_prose = any(
        cells[index].count(" ") >= 2 for index in columns.unused for _, cells in table.rows[:20]
    )
    if is_item_table and not columns.options and not (has_prose and columns.answers):
        return []
    return ["question"] if columns.answers else ["question", "answer"]
