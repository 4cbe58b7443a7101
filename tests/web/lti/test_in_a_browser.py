"""In Chromium: launches from an independent LMS, in a frame on another site."""

import json
import re
import shutil
from urllib.parse import urlencode

import pytest
from httpx import Response
from playwright.sync_api import expect

from tests.support.browsers import assert_accessible
from tests.support.independent_lms import Platform
from tests.support.lms import INSTRUCTOR, Moodle
from tests.support.receivers import receiving
from tests.support.tools import wait_until


@pytest.fixture
def platform(campus, request):
    return Platform(campus, request.node.name)


@pytest.fixture(scope="module")
def strict_browser(chromium, tmp_path_factory):
    """It takes no cookie in a frame, not even a partitioned one, as Safari long did."""
    folder = tmp_path_factory.mktemp("profile")
    (folder / "Default").mkdir()
    exceptions = {"cookies": {"http://127.0.0.1:*,http://127.0.0.1:*": {"setting": 1}}}
    profile = {
        "default_content_setting_values": {"cookies": 2},
        "content_settings": {"exceptions": exceptions},
    }
    (folder / "Default" / "Preferences").write_text(json.dumps({"profile": profile}))
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    context = chromium.browser_type.launch_persistent_context(folder, executable_path=program)
    yield context
    context.close()


def sit(screen):
    screen.get_by_role("button", name="Start the test").click()
    for n in range(1, 5):
        expect(screen.get_by_text(f"What is {n} + 1?")).to_be_visible()
        screen.get_by_role("radio", name=re.compile(rf"\b{n + 1}$")).check()
        screen.get_by_role("button", name="Save and continue").click()
    expect(screen.get_by_text("pass", exact=True)).to_be_visible()


def kept(page):
    return page.frame("storage").evaluate("Object.keys(kept).length")


def test_deep_link_launch_and_grade_work_in_a_frame_without_cookies(
    campus, platform, strict_browser
):
    page, platform.link, platform.storage_target = strict_browser.pages[0], None, "storage"
    tool = platform.open(page, "teacher", "choose")
    tool.get_by_label("Sums").check()
    tool.get_by_role("button", name="Add this exam").click()
    expect(tool.get_by_role("heading")).to_have_text("Added Sums")

    tool = platform.open(page, "ana")
    expect(tool.get_by_text("This test is for")).to_contain_text("Ana")
    assert kept(page) == 1
    sit(tool)
    assert wait_until(lambda: platform.scores) == {"ana": 1}
    expect(platform.open(page, "teacher").get_by_role("row", name="Ana pass")).to_be_visible()
    assert strict_browser.cookies() == []


def test_storage_is_found_through_an_older_lms_s_capabilities(platform, strict_browser):
    page = strict_browser.pages[0]
    platform.storage_target, platform.prefix = "missing", "org.imsglobal."
    expect(platform.open(page, "ben").get_by_text("This test is for")).to_be_visible(timeout=15000)
    assert kept(page) == 1


def test_with_no_storage_a_new_window_is_offered_before_the_login_is_spent(
    platform, strict_browser
):
    page = strict_browser.pages[0]
    with strict_browser.expect_page() as opened:
        platform.open(page, "cleo").get_by_role("button", name="Open in a new window").click()
    expect(opened.value.get_by_text("This test is for")).to_contain_text("Cleo")
    assert platform.logins == 1


def test_a_partitioned_cookie_is_enough_and_only_a_registered_site_may_frame(platform, page):
    expect(platform.open(page, "dara").get_by_text("This test is for")).to_contain_text("Dara")
    tool = platform.open(page, "dara", site=platform.sso)
    expect(tool.get_by_text("site_not_registered")).to_be_visible()


def test_an_administrator_connects_an_lms_and_a_webhook_on_accessible_pages(campus, page):
    lms, settings = campus.stand_in(Moodle), f"{campus.site.url}/console/settings"
    campus.site.sign_in(page)
    page.goto(f"{settings}/lms")
    page.get_by_label("Name").fill("College")
    page.get_by_role("button", name="Make a link").click()
    offer = {"openid_configuration": f"{lms.url}/configuration", "registration_token": "once"}
    link = f"{page.get_by_label('Registration link').input_value()}?{urlencode(offer)}"
    assert_accessible(page)
    listen = "<script>onmessage = (event) => document.title = event.data.subject</script>"
    lms.on_admin = lambda call: Response(200, html=f'{listen}<iframe src="{link}"></iframe>')
    page.goto(f"{lms.url}/admin")
    expect(page).to_have_title("org.imsglobal.lti.close")

    page.goto(f"{settings}/lms")
    page.get_by_role("link", name="College").click()
    assert_accessible(page)
    before = campus.api.get("/lti/platforms").json()["data"][0]
    page.get_by_label("Deployment IDs").fill("7\n8")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert campus.api.get(f"/lti/platforms/{before['id']}").json() == before | {
        "deployment_ids": ["7", "8"]
    }

    receiver = campus.cleanup.enter_context(receiving())
    page.goto(f"{settings}/webhooks")
    page.get_by_label("Name").fill("Records")
    page.get_by_label("Address").fill(receiver.url)
    page.get_by_role("button", name="Add the webhook").click()
    expect(page.get_by_label("Signing secret")).to_have_value(re.compile("^whsec_"))
    assert_accessible(page)
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("Delivered")).to_be_visible()

    campus.sit(lms)
    chooser = campus.launch(lms, roles=[INSTRUCTOR], exam=None, link="2").url
    for url in (
        page.url,
        f"{settings}/outbox",
        campus.launch(lms, roles=[INSTRUCTOR]).url,
        chooser,
    ):
        page.goto(str(url))
        assert_accessible(page)
    for tab in ("lms", "webhooks", "outbox"):
        assert campus.site.staff("author").get(f"{settings}/{tab}").status_code == 403
