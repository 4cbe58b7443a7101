"""The rules that an item must meet, whichever format it came in.

Each function raises InvalidInput with the reason that the import report will show.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from typing import Any, TypeVar

from cutline.errors import InvalidInput
from cutline.formats.banks import credit
from cutline.formats.banks.collect import Reading
from cutline.formats.banks.credit import Credit
from cutline.formats.io.read_table import name_of
from cutline.items.content.html import media_in
from cutline.items.content.markup import tidy
from cutline.items.content.plain import text_of
from cutline.items.item import OPTION_IDS, Item, Option, item_of
from cutline.items.score import WHOLE, all_or_nothing
from cutline.items.types.chosen import TRUE_OR_FALSE
from cutline.items.types.multiple import MultipleItem

Many = TypeVar("Many", bound=Sized)
Marking = dict[str, Any]  # the fields of an Item that say how it is answered and marked

NO_KEY = "it has no key: no answer is marked as right, and Cutline never guesses one"
NO_QUESTION = "it is only text, with nothing to answer"
BLANK = "_____"
LOOKS_LIKE_HTML = re.compile(r"</(?:p|b|i|em|strong|span|div|sub|sup)>|<img src=")

_SHORTEST_PASSAGE = 200
REFERS_TO_OTHERS = re.compile(
    r"(?i:\b(?:of|both|all) the (?:above|below|preceding)\b)|^(?i:both )?[A-E] (?:and|&|or) [A-E]\b"
)


def unsupported(kind: str) -> InvalidInput:
    return InvalidInput(
        f"its type, {kind}, is not supported: Cutline marks single choice, true/false, "
        "multiple response, short text, numbers, matching, ordering and gaps"
    )


def item(name: str, html: str, marking: Marking, **fields: Any) -> Item:
    text = text_of(html)
    if not text:
        raise InvalidInput("it has no question text")
    for label in ("topic", "testlet", "dimension"):
        fields[label] = name_of(tidy(fields.get(label) or "")) or None
    for part in ("passage", "feedback"):
        fields[part] = fields[part] if fields.get(part) and text_of(fields[part]) else None
    texts = (html, fields["passage"], fields["feedback"], *_texts_in(marking))
    media = sorted({digest for each in texts if each for digest in media_in(each)})
    fields = {"name": name, "html": html, "text": text, "media": media} | marking | fields
    if fields.get("marks") is WHOLE:  # the default, which is not checked again for every item
        del fields["marks"]
    made = item_of(fields)
    return made.checked()


def _texts_in(marking: Marking) -> Iterator[str | None]:
    for option in marking.get("options", ()):
        yield from (option.html, option.feedback)
    for answer in marking.get("answers", ()):
        yield answer.feedback
    for part in marking.get("parts", ()):
        yield from (part.get("html"), *_texts_in(part["asks"]))


def not_too_many(options: Many) -> Many:
    if len(options) > len(OPTION_IDS):
        raise InvalidInput(f"it has more than {len(OPTION_IDS)} options")
    return options


def lettered(options: Sequence[str] | Mapping[str, str]) -> list[Option]:
    not_too_many(options)
    by_id = (
        options if isinstance(options, Mapping) else dict(zip(OPTION_IDS, options, strict=False))
    )
    return [Option(id=id, html=html, text=text_of(html)) for id, html in by_id.items()]


def choices(
    reading: Reading,
    options: Sequence[str] | Mapping[str, str],
    right: Collection[int],
    *,
    multiple: bool,
    shuffle: bool | None,
) -> Marking:
    """Options as safe HTML, in order or by id. With `shuffle` None, they shuffle if they can."""
    every = lettered(options)
    kept = tuple(option for option in every if option.text)
    if len(kept) < 2:
        raise InvalidInput("it has fewer than two options")
    if not right:
        raise InvalidInput(NO_KEY)
    if not all(every[index].text for index in right):
        raise InvalidInput("its right option is empty")
    if len(kept) < len(every):
        reading.warn("Empty options were left out")
    if len({option.html for option in kept}) < len(kept):
        reading.warn("Two options are the same")
    if len(right) > 1 and not multiple:
        reading.warn("A single-choice item has several right options, and any one of them counts")
    if shuffle is not False and any(REFERS_TO_OTHERS.search(option.text) for option in kept):
        outcome = "but the file says to shuffle them" if shuffle else "so they keep their order"
        reading.warn(f"An option refers to the others by their place, {outcome}")
        shuffle = bool(shuffle)
    return {
        "type": "multiple" if multiple else "choice",
        "options": kept,
        "key": tuple(every[index].id for index in sorted(right)),
        "shuffle": shuffle is not False,
    }


def true_or_false(reading: Reading, key: bool, feedback: Sequence[str] = ("", "")) -> Marking:
    """`feedback` is for those who answer true, then false."""
    credits = [
        Credit(word, all_or_nothing(is_true == key), said)
        for word, is_true, said in zip(TRUE_OR_FALSE, (True, False), feedback, strict=True)
    ]
    return weighted_choices(reading, credits, multiple=False, shuffle=False)


def weighted_choices(
    reading: Reading,
    credits: Sequence[Credit[str]],
    *,
    multiple: bool,
    shuffle: bool | None,
    partial: bool = True,
    ids: Sequence[str] = OPTION_IDS,
) -> Marking:
    """Options that each carry a share. Without `partial`, the shares only tell the key."""
    shares = [each.share.as_integer_ratio() for each in credits]
    right = [at for at, (above, below) in enumerate(shares) if above >= (1 if multiple else below)]
    htmls = [each.answer for each in credits]
    options = htmls if ids is OPTION_IDS else dict(zip(ids, htmls, strict=True))
    marking = choices(reading, options, right, multiple=multiple, shuffle=shuffle)
    by_id = dict(zip(ids, credits, strict=False))
    if any(each.feedback for each in credits) or any(below > 1 for _, below in shares):
        # The shares of ticks are set together, below.
        said = {
            id: each.listed() | ({"share": None} if multiple else {}) for id, each in by_id.items()
        }
        marking["options"] = tuple(o.model_copy(update=said[o.id]) for o in marking["options"])
    if not multiple and min(shares)[0] < 0:
        reading.warn(credit.NO_PENALTY)
    if multiple and partial:
        marking["options"] = _ticked(reading, MultipleItem(name="", **marking), by_id).options
    return marking


def _ticked(reading: Reading, item: MultipleItem, by_id: Mapping[str, Credit[str]]) -> MultipleItem:
    shares = {option.id: by_id[option.id].share for option in item.options}
    if sum(shares[id] for id in item.key) < 0.98:
        reading.instead("its right options do not add up to full marks", credit.ALL_OR_NOTHING)
        return item
    shared = credit.with_ticks(reading, item, shares)
    # One right option, and wrong ones that each cancel it, is all or nothing by another name.
    return item if len(item.key) == 1 and all(abs(s) == 1 for s in shares.values()) else shared


def positions(right: Collection[str], ids: Sequence[str]) -> list[int]:
    """Where the right options stand among all of them."""
    if len(set(ids)) < len(ids):
        raise InvalidInput("two of its options have the same identifier")
    if strangers := sorted(set(right) - set(ids)):
        raise InvalidInput(f"its key, “{strangers[0][:60]}”, is none of its options")
    return [ids.index(id) for id in right]


def name_from_title(title: str) -> str:
    """An editor's own "Question 3" is no name: it changes when a question is inserted."""
    return "" if re.fullmatch(r"(?i)\s*(?:question|untitled)\s*\d*\s*", title) else title


def passage_or_directions(reading: Reading, html: str) -> str:
    """A section's shared text. A heading or a line of directions should not bind a testlet."""
    text = text_of(html)
    if len(text) >= _SHORTEST_PASSAGE or media_in(html):
        return html
    if text:
        reading.warn(f"A section's directions were left out: “{text[:80]}”")
    return ""


def topic_of_category(path: str) -> str:
    """A Moodle category such as `$course$/top/Default for Maths/Algebra`, less its boilerplate."""
    parts = [part.replace("\0", "/").strip() for part in path.replace("//", "\0").split("/")]
    boilerplate = re.compile(r"\$\w+\$|top|Default for .*|")
    return "/".join(part for part in parts if not boilerplate.fullmatch(part))
