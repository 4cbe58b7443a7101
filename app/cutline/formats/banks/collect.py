"""What every bank reader gathers as it goes: items, media, and all that it could not take."""

import binascii
import re
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING
from urllib.parse import unquote_to_bytes

from cutline.errors import InvalidInput
from cutline.formats.banks.review_fields import REVIEW_COLUMNS, ReviewFields, read_review
from cutline.formats.io import limits
from cutline.formats.io.archives import Damaged
from cutline.formats.io.media import Media, media_of
from cutline.formats.io.read_table import Spellings, name_of
from cutline.items.content.markup import Markup, render, tidy
from cutline.items.item import Item
from cutline.items.spelling import comparable
from cutline.wording import listed

if TYPE_CHECKING:
    from cutline.engine.model.calibration import Calibration, ItemParameters

# What Moodle, Canvas and Common Cartridge write for "the folder of attached files".
_FILE_BASE = re.compile(r"^(?:@@PLUGINFILE@@|(?:\$|%24)[\w-]+(?:\$|%24))/*")
_OUTSIDE = re.compile(r"(?:https?:)?//([^/]{0,100})", re.IGNORECASE)


@dataclass(frozen=True)
class Skipped:
    where: str
    reason: str


@dataclass(frozen=True)
class BankFile:
    items: list[Item]
    calibration: "Calibration | None"
    media: dict[str, Media]
    skipped: list[Skipped]
    warnings: list[str]
    reviews: dict[str, ReviewFields] = field(default_factory=dict)  # by item, where there is any


@dataclass
class Entry:
    where: str
    item: Item
    other_name: str = ""  # used where the item's own name is missing or shared
    parameters: "ItemParameters | None" = None
    worthless: bool = False  # its file gives it no marks
    review: ReviewFields | None = None


Attached = Callable[[str], bytes | None]  # finds the file that a link means


def no_files(reference: str) -> bytes | None:
    return None


@dataclass
class Reading:
    filename: str
    part: str = ""  # the file being read, in a zip of several
    attached: Attached = no_files
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    media: dict[str, Media] = field(default_factory=dict)
    levels: tuple[str, ...] | None = None  # of a table with p_<level> columns
    _size: int = 0
    _where: str = ""
    _worthless: bool = False
    _pending: dict[str, None] = field(default_factory=dict)
    _places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _stored: dict[bytes, tuple[str, str] | None] = field(default_factory=dict)

    @contextmanager
    def at(self, where: str, name: str = "") -> Iterator[None]:
        """Read one item. An InvalidInput raised inside skips it, with that as the reason."""
        self.expect(len(self.entries) + len(self.skipped) + 1)
        where = f"{self.part}, {where}" if self.part else where
        self._where, self._pending = name_of(tidy(f"{where} “{name[:60]}”" if name else where)), {}
        self._worthless = False
        try:
            yield
        except InvalidInput as error:
            if isinstance(error, Damaged):
                raise
            reason = tidy(error.message).rstrip(".")
            self.skipped.append(Skipped(self._where, f"{reason[0].upper()}{reason[1:]}."))
        else:
            for message in self._pending:
                self._places[message].append(self._where)

    @contextmanager
    def files_from(self, attached: Attached) -> Iterator[None]:
        before, self.attached = self.attached, attached
        try:
            yield
        finally:
            self.attached = before

    def expect(self, items: int) -> None:
        limits.refuse_over(limits.MAX_ITEMS, items, self.filename, "items")

    def add(
        self, item: Item, other_name: str = "", fields: Mapping[str, str] | None = None
    ) -> Entry:
        """`fields` may hold its status, author, reference and comments."""
        # One long passage under thousands of items is stored thousands of times.
        self._size += len(item.passage or "")
        limits.refuse_over(
            limits.MAX_UNPACKED_BYTES, self._size, self.filename, "characters of passages"
        )
        review = (
            read_review(fields, self.warn) if fields and fields.keys() & REVIEW_COLUMNS else None
        )
        self.entries.append(Entry(self._where, item, other_name, None, self._worthless, review))
        return self.entries[-1]

    def warn(self, message: str) -> None:
        """Note something about the item being read. Like notes become one warning."""
        self._pending[tidy(message)] = None

    def left_out(self, what: str, remedy: str) -> None:
        """Note a part of the item that has no use. A form refuses it instead, and loses nothing."""
        self.warn(f"Part of an item was left out: {what}. {remedy}")

    def instead(self, fault: str, outcome: str) -> None:
        """Note what was done about a fault in the item's marking. A form refuses it instead."""
        self.warn(f"{outcome[0].upper()}{outcome[1:]}, because {fault}")

    def worthless(self) -> None:
        self._worthless = True

    def html(self, source: str, markup: Markup = "html") -> str:
        return render(source, markup, self) if source else ""

    def store(self, reference: str) -> tuple[str, str] | None:
        reference = reference.strip()
        if outside := _OUTSIDE.match(reference):
            self.warn(
                f"Nothing is fetched from {outside[1]}: put its images and sounds in the file"
            )
            return None
        data: bytes | None
        if reference.startswith("data:"):
            name, data = "A file inside the text", _embedded(reference)
        else:
            name = _FILE_BASE.sub("", reference)[:500]
            data = self.attached(name)
        if data is None:
            self.warn(f"The image or sound {name} is missing: upload a zip that holds it too")
            return None
        if data not in self._stored:
            self._stored[data] = None
            if media := media_of(data):
                digest = sha256(media.data).hexdigest()
                self.media[digest] = media
                self._stored[data] = digest, media.content_type
        if self._stored[data] is None:
            self.warn(f"{name} is not an image or sound that browsers can show, and was left out")
        return self._stored[data]

    def finish(self) -> list[Item]:
        """Name the items, join those that share a passage, and sum up the warnings."""
        self._name_items()
        self._leave_out_worthless()
        self._unify_labels()
        self._join_testlets()
        items = [entry.item for entry in self.entries]
        used = {digest for item in items for digest in item.media}
        self.media = {digest: media for digest, media in self.media.items() if digest in used}
        self.warnings += [f"{note} ({listed(at)})." for note, at in self._places.items()]
        choices = [item for item in items if item.single_choices()]
        by_first_option = sum(item.first_option_chance() for item in choices if not item.shuffle)
        if len(choices) >= 5 and by_first_option > 0.8 * len(choices):
            self.warnings.append(
                "The first option is nearly always the right one, and the options are not "
                "shuffled, so examinees will find the pattern. Once it is imported, press "
                "“Shuffle all options” on the bank's Questions tab. Or, in a "
                "spreadsheet, add a column headed “shuffle” with “yes” in each row."
            )
        return items

    def _leave_out_worthless(self) -> None:
        """They count for nothing at home. A file that gives no marks at all has just set none."""
        worthless = [entry for entry in self.entries if entry.worthless]
        if len(worthless) < len(self.entries):
            reason = "It is worth 0 marks, so it would not count. Give it some to import it."
            self.skipped += [Skipped(entry.where, reason) for entry in worthless]
            self.entries = [entry for entry in self.entries if not entry.worthless]
        elif worthless:
            self.warnings.append("The file gives every item 0 marks, so each is worth 1.")

    def _name_items(self) -> None:
        """Names depend on content, never on position, so they outlast inserted rows."""
        names = [_short(entry.item.name) for entry in self.entries]
        given = Counter(names)
        for index, entry in enumerate(self.entries):
            if not names[index] or given[names[index]] > 1:
                if names[index] and not entry.other_name:
                    note = "Items that share a name were given endings to tell them apart"
                    self._places[note].append(entry.where)
                stem = _digest(comparable(entry.item.text))
                names[index] = _short(entry.other_name) or f"{names[index] or 'Q'}-{stem}"
        counts, seen = Counter(names), Counter[str]()
        for name, entry in zip(names, self.entries, strict=True):
            item = entry.item
            if counts[name] > 1:
                options = (option.html for option in item.options)
                name += "-" + _digest(item.html, item.passage, *options)
            seen[name] += 1
            while seen[name] > 1:
                self._places["An item has the question and options of an earlier one"].append(
                    entry.where
                )
                name = f"{name}-{seen[name]}"
                seen[name] += 1
            if name != item.name:
                entry.item = item.model_copy(update={"name": name})

    def _unify_labels(self) -> None:
        for label in ("topic", "dimension"):
            spellings = Spellings()
            for entry in self.entries:
                if (text := getattr(entry.item, label)) and spellings.of(text) != text:
                    entry.item = entry.item.model_copy(update={label: spellings.of(text)})

    def _join_testlets(self) -> None:
        loose = Counter(entry.item.passage for entry in self.entries if not entry.item.testlet)
        passages: dict[str, str] = {}
        for entry in self.entries:
            item = entry.item
            if item.passage and item.testlet:
                if passages.setdefault(item.testlet, item.passage) != item.passage:
                    self._places["A testlet has more than one passage"].append(entry.where)
            elif item.passage and loose[item.passage] > 1:
                entry.item = item.model_copy(update={"testlet": f"passage-{_digest(item.passage)}"})


def _short(name: str) -> str:
    name = name_of(tidy(name))
    room = limits.MAX_NAME_LENGTH - 30  # leaves space for the endings that tell items apart
    return name if len(name) <= limits.MAX_NAME_LENGTH else f"{name[:room]}-{_digest(name)}"


def _digest(*texts: str | None) -> str:
    return sha256(repr(texts).encode()).hexdigest()[:8]


def _embedded(uri: str) -> bytes:
    kind, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    return from_base64(data) if kind.endswith(";base64") else data


def from_base64(data: bytes) -> bytes:
    try:
        return b64decode(data + b"==")
    except binascii.Error:
        return b""
