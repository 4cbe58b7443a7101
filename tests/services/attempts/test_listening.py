import pytest

from cutline.db.columns import new_id
from cutline.services.attempts.listening import plays, sound
from cutline.services.attempts.listening.plays import Progress
from cutline.services.banks.importing import ImportBank
from cutline.services.exam_admin.accommodations import set_extra_plays
from cutline.services.results.timeline import timeline
from cutline.services.work import uploads
from tests.support.databases import on_both_databases
from tests.support.recordings import bank_zip, silence
from tests.support.sitting import refused


def exam_with(hall, data, name="talk.wav", **delivery):
    upload_id = new_id()
    hall.db.write(uploads.add_chunk, upload_id, 0, "bank.zip", bank_zip(data, name), hall.now)
    bank = hall.do(ImportBank(upload_id=upload_id, name="Talks"))
    return hall.publish(bank_id=bank.id, cut_scores=["50%"], delivery=delivery)


class Listening:
    def __init__(self, hall, **delivery):
        self.hall, self.exam = hall, exam_with(hall, silence(0.1), **delivery)
        self.view = hall.start(self.exam)
        [self.digest] = self.view.step.items[0].item.media
        self.recording = self.view.attempt.id, 1, self.digest

    def begin(self, player="a"):
        found = self.hall.db.write(plays.begin, *self.recording, player, self.hall.now)
        return found.yours, found.play, found.left, found.seconds

    def report(self, play, seconds, player="a", ended=False):
        got = Progress(player=player, play=play, seconds=seconds, ended=ended)
        return self.hall.db.write(plays.report, *self.recording, got).yours

    def fetch(self):
        token = self.view.attempt.token
        return self.hall.db.read(plays.file_for, token, self.digest, self.hall.now)

    def history(self):
        items = self.hall.db.read(timeline, self.view.attempt.id, with_keys=False).items
        return [(each.seconds, each.ended, each.resumed) for each in items[0].plays]


@on_both_databases
def test_a_retry_a_reload_or_another_tab_neither_costs_a_play_nor_gives_one(hall):
    ear = Listening(hall, max_plays=2)
    assert ear.begin() == ear.begin() == (True, 1, 1, 0)
    assert ear.report(1, 12) and ear.report(1, 5)
    assert ear.begin("b") == (True, 1, 1, 12)
    assert not ear.report(1, 30, "a", ended=True)
    ear.report(1, 30, "b", ended=True)
    assert ear.begin() == (True, 2, 0, 0)
    ear.report(1, 30, ended=True)  # late
    assert ear.begin() == (True, 2, 0, 0)
    assert ear.history() == [(30, True, 1), (0, False, 0)]


def test_a_used_up_recording_is_refused_until_staff_give_a_play_or_the_attempt_ends(hall):
    ear = Listening(hall, max_plays=1)
    for play in (1, 2):
        assert ear.begin()[0] and ear.fetch()[1]
        ear.report(play, 30, ended=True)
        assert ear.begin() == (False, play, 0, None)
        assert refused(ear.fetch) == "forbidden"
        hall.db.write(set_extra_plays, ear.view.attempt.enrolment_id, 1, hall.stamp)
    hall.sit(ear.view)
    assert not ear.fetch()[1]


@pytest.mark.parametrize("navigation", ["free", "forward"])
def test_moving_on_resets_nothing_and_only_free_navigation_plays_on(hall, navigation):
    ear = Listening(hall, max_plays=1, navigation=navigation)
    ear.begin()
    hall.answer(ear.view)
    assert ear.report(1, 7)
    if navigation == "free":
        assert ear.begin("b") == (True, 1, 0, 7)
    else:
        assert (refused(ear.begin), refused(ear.fetch)) == ("wrong_step", "forbidden")


def test_without_a_script_each_press_but_a_double_click_is_a_play(hall):
    ear = Listening(hall, max_plays=2)
    assert ear.begin(None) == ear.begin(None) == (True, 1, 1, None)
    for granted in (True, False):
        hall.wait(minutes=1)
        assert ear.begin(None) == (granted, 2, 0, None)
    assert ear.fetch()
    hall.wait(hours=1)
    assert refused(ear.fetch) == "forbidden"
    assert ear.history() == [(None, True, 0)] * 2


def test_with_no_limit_nothing_is_counted(hall):
    ear = Listening(hall)
    assert (refused(ear.begin), ear.fetch()[1]) == ("plays_not_limited", False)


MP4, WEBM = b"\0\0\0\x18ftypisom", b"\x1a\x45\xdf\xa3"


@pytest.mark.parametrize(
    ("name", "data", "heard"),
    [
        ("a.wav", silence(0.1), True),
        ("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', False),
        ("a.mp4", MP4 + b"hdlr" + bytes(8) + b"vide", False),
        ("a.mp4", MP4 + b"hdlr" + bytes(8) + b"soun", True),
        ("a.webm", WEBM + b"\x86\x85V_VP9", False),
        ("a.webm", WEBM + b"\x86\x85V_VP9\x86\x86A_OPUS", True),
    ],
    ids=["sound", "picture", "silent mp4", "mp4", "silent webm", "webm"],
)
def test_only_an_exam_with_something_to_hear_has_a_sound_check(hall, name, data, heard):
    assert hall.db.read(sound.has_sound, exam_with(hall, data, name).version_id) == heard
