"""Webhooks are told once when a held result comes out, however that happens."""

from datetime import timedelta

import pytest

from cutline.services.corrections import actions
from cutline.services.erasure import erasure
from cutline.services.exam_admin.releasing import Releasing, release
from cutline.services.outbox import webhooks
from cutline.services.results import releases
from tests.support.databases import on_both_databases
from tests.support.sending import SendingHall


@pytest.fixture
def hall(db):
    return SendingHall(db)


def listen(hall):
    new = webhooks.WebhookSettings(name="Records", url="https://records.example.org/cutline")
    hall.db.write(webhooks.create, new, hall.stamp)


def released(hall):
    """Who has been announced, once the background work is done."""
    while freed := hall.db.read(releases.freed, hall.now):
        for _worker in range(2):
            hall.db.write(releases.announce, freed, hall.now)
    told = [each.payload["data"] for each in hall.messages() if each.event == "attempt.released"]
    assert not any(each["held"] for each in told)
    return sorted((each["examinee"], each["result"]["level"]) for each in told)


@on_both_databases
def test_a_release_announces_each_held_result_that_still_stands(hall, monkeypatch):
    monkeypatch.setattr(releases, "BATCH", 2)
    exam = hall.fixed(delivery={"release": "by_staff"})
    sat = {name: hall.sit(hall.start(exam, name), name != "b").attempt for name in "abcd"}
    hall.db.write(actions.void, sat["c"].id, actions.Void(reason="Ill."), hall.stamp)
    hall.db.write(erasure.erase, sat["d"].examinee.id, hall.stamp)
    listen(hall)
    assert released(hall) == []

    hall.db.write(release, exam.id, Releasing(), hall.stamp)
    hall.sit(hall.start(exam, "never held"))
    assert released(hall) == [("a", "pass"), ("b", "fail")]


def test_a_closing_time_releases_even_if_the_exam_reopens_unnoticed(hall):
    listen(hall)
    hour = timedelta(hours=1)
    exam = hall.fixed(delivery={"release": "after_close", "closes_at": hall.now + hour})
    hall.sit(hall.start(exam, "early"))
    hall.wait(hours=2)
    hall.change(exam, closes_at=hall.now + hour)
    hall.sit(hall.start(exam, "late"))
    assert released(hall) == [("early", "pass")]
    hall.wait(hours=1)
    assert released(hall) == [("early", "pass"), ("late", "pass")]


@on_both_databases
def test_a_result_that_was_held_afterwards_is_announced_when_the_hold_is_dropped(hall):
    listen(hall)
    exam = hall.fixed()
    hall.sit(hall.start(exam, "a"))
    hall.change(exam, release="by_staff")
    assert released(hall) == []
    hall.change(exam, release=None)
    assert released(hall) == [("a", "pass")]
