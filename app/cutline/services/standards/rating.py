"""What a panellist sees, and the saving of their ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sqlalchemy import Connection, select

from cutline.db.statements import one
from cutline.db.tables.standards import panellists, ratings
from cutline.engine.angoff import read_rating
from cutline.errors import Conflict, InvalidInput, NotFound
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.banks import item_versions, media
from cutline.services.banks.media import MediaFile
from cutline.services.standards import panel, studies
from cutline.services.standards.panel import LAST_ROUND, Panellist
from cutline.services.standards.studies import Question, Study
from cutline.wording import counted, listed


class RoundClosed(Conflict):
    code = "round_closed"


@dataclass(frozen=True)
class Seat:
    """One panellist's place in a study."""

    study: Study
    panellist: Panellist
    questions: list[Question]
    ratings: dict[int, dict[int, Fraction]]  # by round, then by the question's number

    @property
    def current(self) -> dict[int, Fraction]:
        return self.ratings[self.study.round or LAST_ROUND]

    @property
    def unrated(self) -> list[Question]:
        return [each for each in self.questions if each.number not in self.current]


def seat_of(conn: Connection, study_id: str, panellist_id: str) -> Seat:
    panellist = panel.get(conn, study_id, panellist_id)
    given = {n: given_in(conn, n, [panellist_id])[0] for n in range(1, LAST_ROUND + 1)}
    return Seat(studies.get(conn, study_id), panellist, studies.questions(conn, study_id), given)


def by_link(conn: Connection, token: str) -> Seat:
    return seat_of(conn, *_holder(conn, token))


def given_in(
    conn: Connection, number: int, panellist_ids: Sequence[str]
) -> list[dict[int, Fraction]]:
    """Each one's ratings in this round, by the question's number."""
    found: dict[str, dict[int, Fraction]] = {each: {} for each in panellist_ids}
    query = select(*ratings.c["panellist_id", "question", "marks"]).filter_by(round=number)
    for who, question, marks in conn.execute(query.where(ratings.c.panellist_id.in_(found))):
        found[who][question] = Fraction(marks)
    return list(found.values())


def media_file(conn: Connection, token: str, number: int, digest: str) -> MediaFile:
    """A link opens only its study's files, and only while there is something to rate."""
    study = studies.get(conn, _holder(conn, token)[0])
    for each in studies.questions(conn, study.id) if study.round else ():
        if each.number == number and digest in item_versions.load(conn, each.version_id).item.media:
            return media.get(conn, digest)
    raise NotFound("There is no such file.")


def save_by_link(
    conn: Connection, token: str, number: int, typed: Mapping[int, str]
) -> dict[int, str]:
    """Saves every rating that can be read, and says what is wrong with each of the others."""
    study_id, panellist_id = _open_to(conn, token, number)
    return _save(conn, panellist_id, number, studies.questions(conn, study_id), typed)


def hand_in_by_link(conn: Connection, token: str, number: int) -> None:
    _hand_in(conn, seat_of(conn, *_open_to(conn, token, number)))


def enter(
    conn: Connection,
    study_id: str,
    panellist_id: str,
    number: int,
    typed: Mapping[str, str],
    hand_in: bool,
    stamp: Stamp,
) -> Seat:
    """Ratings by the questions' names, on a panellist's behalf. One fault refuses them all."""
    _check_open(studies.lock(conn, study_id), number)
    seat = seat_of(conn, study_id, panellist_id)
    numbers = {each.name: each.number for each in seat.questions}
    if unknown := [name for name in typed if name not in numbers]:
        raise InvalidInput(f"The study has no question {listed(unknown)}.", code="unknown_item")
    by_number = {numbers[name]: text for name, text in typed.items()}
    if faults := _save(conn, panellist_id, number, seat.questions, by_number):
        said = [f"{name}: {faults[n]}" for name, n in numbers.items() if n in faults]
        raise InvalidInput(" ".join(said[:10]))
    audit.record(conn, stamp, "standard.ratings_entered", study_id, seat.panellist.name)
    if hand_in:
        _hand_in(conn, seat_of(conn, study_id, panellist_id))
    return seat_of(conn, study_id, panellist_id)


def _holder(conn: Connection, token: str) -> tuple[str, str]:
    row = one(conn, select(*panellists.c["standard_id", "id"]).filter_by(token=token), "link")
    return row.standard_id, row.id


def _open_to(conn: Connection, token: str, number: int) -> tuple[str, str]:
    _check_open(studies.lock(conn, _holder(conn, token)[0]), number)
    return _holder(conn, token)  # again, as it may have been revoked before the lock was had


def _check_open(study: Study, number: int) -> None:
    if study.round != number:
        now = f"Round {study.round} is open" if study.round else "The study is finished"
        raise RoundClosed(f"Round {number} is not open. {now}.")


def _save(
    conn: Connection,
    panellist_id: str,
    number: int,
    questions: Sequence[Question],
    typed: Mapping[int, str],
) -> dict[int, str]:
    """A blank changes nothing, so a page that was opened earlier wipes out no rating."""
    read, faults = {}, {}
    for each in questions:
        if text := typed.get(each.number, "").strip():
            try:
                read[each.number] = read_rating(text, each.worth, each.in_marks)
            except InvalidInput as error:
                faults[each.number] = error.message
    if read:
        own = {"panellist_id": panellist_id, "round": number}
        conn.execute(ratings.delete().filter_by(**own).where(ratings.c.question.in_(read)))
        rows = [own | {"question": n, "marks": str(marks)} for n, marks in read.items()]
        conn.execute(ratings.insert(), rows)
    return faults


def _hand_in(conn: Connection, seat: Seat) -> None:
    if left := seat.unrated:
        names = listed([each.name for each in left])
        raise InvalidInput(
            f"{counted(len(left), 'question')} must still be rated: {names}.", code="unrated"
        )
    if seat.study.round == LAST_ROUND:
        conn.execute(panellists.update().filter_by(id=seat.panellist.id).values(confirmed=True))
