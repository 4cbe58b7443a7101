import json
from datetime import timedelta
from urllib.parse import quote

from cutline.services.access import sent_forms
from cutline.services.access.sealing import Seal
from cutline.services.attempts.entry import starting
from cutline.services.attempts.entry.enrolling import Person
from cutline.services.erasure.erasure import EraseExaminee
from cutline.services.work import idempotency
from cutline.services.work.idempotency import ERASED, Call, Reply


def test_an_erasure_takes_the_kept_replies_that_name_the_person_and_no_others(hall):
    db, person = hall.db, Person("7", name="Zoë O'Quix", email="zq@example.org")
    attempt = db.write(starting.begin, hall.fixed().id, person, hall.now)[0].attempt
    theirs = [{"id": attempt.id}, {"warning": "Twice:\nZQ@example.org."}, {"name": "O'Quix, Zoë"}]
    others = [{"name": "Zoë Gil", "answered": 7}, {"email": "azq@example.org"}]
    bodies = [json.dumps(each, ensure_ascii=False).encode() for each in theirs + others]
    calls = [Call("secret", f"key {n}", "content") for n in range(len(bodies))]
    for call, body in zip(calls, bodies, strict=True):
        db.write(idempotency.add_reply, call, Reply(201, body), hall.now)
    pages = ["<b>Zoë O&#39;Quix</b>", "notice=" + quote("Mailed Zoë O'Quix."), "<b>Zoë Gil</b>"]
    seals = [Seal("login", page) for page in pages]
    for seal in seals:
        db.write(sent_forms.keep, seal, seal.name.encode(), hall.now + timedelta(minutes=1))

    hall.do(EraseExaminee(examinee_id=attempt.examinee.id))
    db.write(idempotency.keep_reply, calls[0], Reply(201, bodies[0]))  # a server that was slow
    kept = [db.read(idempotency.earlier, call).reply for call in calls]
    assert kept == [ERASED] * 3 + [Reply(201, body) for body in bodies[3:]]
    shown = [db.read(sent_forms.find, seal, hall.now).reply for seal in seals]
    assert shown == [b"", b"", pages[2].encode()]
    assert not db.write(sent_forms.claim, seals[1], hall.now)
