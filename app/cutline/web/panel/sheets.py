"""What one of a panellist's pages shows."""

import math
from dataclasses import dataclass

from markupsafe import Markup
from sqlalchemy import Connection

from cutline.engine.angoff import FEWEST_PEOPLE, written_rating
from cutline.items.item import Item
from cutline.services.banks import item_versions
from cutline.services.standards import rating, rounds
from cutline.services.standards.figures import Round
from cutline.services.standards.rating import Seat
from cutline.services.standards.studies import Question
from cutline.web.rendering.pages import BANK_MEDIA

QUESTIONS_A_PAGE = 10


@dataclass(frozen=True)
class Sheet:
    base: str  # the link's path
    seat: Seat
    number: int | None  # None for the first page, which has no questions
    shown: list[tuple[Question, Item]]
    earlier: Round | None  # round one, while round two is open
    fewest_people = FEWEST_PEOPLE

    @property
    def pages(self) -> int:
        return self.page_of(self.seat.questions[-1])

    @property
    def written(self) -> dict[int, str]:
        return written(self.seat)

    def page_of(self, question: Question) -> int:
        return math.ceil(question.number / QUESTIONS_A_PAGE)

    def with_own_media(self, html: Markup, question: Question) -> Markup:
        """An item as staff see it, but with files that this link may open."""
        own = f'="{self.base}/media/{question.number}/'
        return Markup(str(html).replace(f'="{BANK_MEDIA}', own))


def read(conn: Connection, token: str, number: int | None) -> Sheet:
    """Once the study is finished, the link shows no question."""
    seat = rating.by_link(conn, token)
    last = (number or 0) * QUESTIONS_A_PAGE if seat.study.round else 0
    shown = [
        (each, item_versions.load(conn, each.version_id).item)
        for each in seat.questions[max(last - QUESTIONS_A_PAGE, 0) : last]
    ]
    earlier = rounds.closed(conn, seat.study.id)[0] if seat.study.round == 2 else None
    return Sheet(f"/panel/{token}", seat, number, shown, earlier)


def written(seat: Seat) -> dict[int, str]:
    """Each rating of the open round, as its field shows it."""
    given = seat.current
    return {
        each.number: written_rating(given[each.number], each.worth, each.in_marks)
        for each in seat.questions
        if each.number in given
    }
