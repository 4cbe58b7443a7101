"""Run a standard-setting study on the services alone. Its panellists are simulated."""

from dataclasses import dataclass

from cutline.db.columns import new_id
from cutline.services.exam_admin.standard_marks import UseStandard
from cutline.services.standards import panel, rating, rounds
from cutline.services.standards.panel import NewPanellist
from cutline.services.standards.rounds import CloseRound
from cutline.services.standards.studies import StartStudy
from cutline.services.work import uploads
from tests.support.sitting import Hall


def upload(hall, text):
    upload_id = new_id()
    hall.db.write(uploads.add_chunk, upload_id, 0, "file.csv", text.encode(), hall.now)
    return upload_id


@dataclass
class Panel:
    hall: Hall
    id: str
    members: list

    @classmethod
    def on(cls, hall, size=3, **source):
        study = hall.do(StartStudy(title="Spring panel", candidate="Can just add.", **source))
        started = cls(hall, study.id, [])
        started.add(*(f"Panellist {n}" for n in range(1, size + 1)))
        return started

    def add(self, *names):
        new = [NewPanellist(name=name) for name in names]
        self.members += self.hall.db.write(panel.add, self.id, new, self.hall.stamp)

    def act(self, service, place):
        return self.hall.db.write(service, self.id, self.members[place].id, self.hall.stamp)

    def seat(self, place):
        return self.hall.db.read(rating.by_link, self.members[place].token)

    def rate(self, place, ratings, number=1):
        """A list, in the questions' order, or one rating for them all."""
        if not isinstance(ratings, list):
            ratings = [ratings] * self.seat(place).study.question_count
        typed = dict(enumerate(map(str, ratings), start=1))
        return self.hall.db.write(rating.save_by_link, self.members[place].token, number, typed)

    def hand_in(self, *places):
        for place in places:
            self.hall.db.write(rating.hand_in_by_link, self.members[place].token, 2)

    def close(self, number, **options):
        return self.hall.do(CloseRound(study_id=self.id, number=number, **options))

    def first_round(self, *rows):
        for place, row in enumerate(rows or (50, 60, 70)):
            assert self.rate(place, row) == {}
        return self.close(1).rounds[0]

    def finished(self, *rows):
        self.first_round(*rows)
        self.hand_in(*range(len(self.members)))
        self.close(2)
        return self

    def detail(self):
        return self.hall.db.read(rounds.detail, self.id)

    def use(self, exam=None):
        return self.hall.do(UseStandard(study_id=self.id, exam_id=exam and exam.id))
