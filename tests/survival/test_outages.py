import re
import resource

import pytest

from cutline.db.database import connect
from cutline.db.schema import migrate
from tests.support.databases import running_postgres
from tests.support.exams import answer, fixed_exam, put_step, refusal, sit, start
from tests.support.processes import Server, new_key, running_servers
from tests.support.site import running_site
from tests.support.tools import wait_until


def sit_through_an_outage(api, page, exam, begin_outage, end_outage):
    by_rest, in_browser = answer(api, start(api, exam, "rest")), start(api, exam, "browser")
    page.goto(in_browser["url"])
    page.get_by_label("2", exact=True).check()

    begin_outage()
    refused = put_step(api, by_rest, answers={"Q2": "3"})
    assert (refusal(refused), refused.headers["retry-after"]) == (
        (503, "database_unavailable"),
        "2",
    )
    with page.expect_response(lambda response: response.request.method == "POST") as sent:
        page.keyboard.press("Enter")
    assert sent.value.status == 503

    end_outage()
    wait_until(lambda: api.get(f"/attempts/{by_rest['id']}").is_success)
    assert sit(api, by_rest)["result"]["score"] == 4
    page.get_by_role("button", name=re.compile("again", re.I)).click()
    page.get_by_text("What is 2 + 1?").wait_for()
    assert sit(api, api.get(f"/attempts/{in_browser['id']}").json())["result"]["score"] == 4


def test_a_postgresql_restart_gives_503_keeps_the_choice_and_needs_no_restart(new_page):
    with running_postgres() as postgres:
        url = postgres.url(postgres.new_database())
        with connect(url) as db:
            db.write(migrate)
        with running_site(url) as site:
            api, monitor = site.api(), site.client()

            def stop():
                postgres.stop()
                assert [monitor.get(path).status_code for path in ("/healthz", "/readyz")] == [
                    200,
                    503,
                ]

            page = new_page(java_script_enabled=False)
            sit_through_an_outage(api, page, fixed_exam(api), stop, postgres.start)
            assert monitor.get("/readyz").status_code == 200


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux limits another process")
def test_a_full_disk_gives_503_keeps_the_choice_and_needs_no_restart(
    database_url, tmp_path, new_page
):
    with running_site(database_url) as site:
        exam = fixed_exam(site.api())
    server = Server(database_url, tmp_path / "log")

    def allow(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with running_servers(server), server.api(new_key(database_url)) as api:
        page = new_page(java_script_enabled=False)
        unlimited = resource.RLIM_INFINITY
        sit_through_an_outage(api, page, exam, lambda: allow(0), lambda: allow(unlimited))
