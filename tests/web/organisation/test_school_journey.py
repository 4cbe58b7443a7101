import re

from cutline.formats.io.write_table import xlsx_chunks
from tests.support.exams import upload_bank
from tests.support.forms import send
from tests.support.mail import SITE, mail_server
from tests.support.placement import CEFR, labelled_csv
from tests.support.site import running_site
from tests.support.taking import option, tree, words
from tests.support.taking import send as submit
from tests.support.tools import wait_until


def test_from_a_labelled_spreadsheet_to_a_framed_test_to_a_mail_about_the_walk_in(database_url):
    rows = [line.split(",") for line in labelled_csv().splitlines()]
    with mail_server() as inbox, running_site(database_url, **inbox.settings()) as site:
        head, visitor = site.staff(), site.client()
        bank = upload_bank(site.api(), b"".join(xlsx_chunks(rows)), "english.xlsx")

        def save(path, which, **typed):
            page = send(head, head.get(path), which, **typed)
            assert page.status_code == 200, words(page)
            return page

        exam = save(f"/console/banks/{bank['id']}/placement", "title", title="English").url.path
        [address] = tree(head.get(f"{exam}/mail")).xpath("//input[@name='notify']/@value")
        save(f"{exam}/mail", "results", notify=address)
        save(f"{exam}/settings", "title", link_2="www.example.org/b1")
        door = {"entry": "public", "ask_email": "required"}
        asked = save(f"{exam}/open-link", "entry", frame_origins="www.example.org/test?a=1", **door)
        snippet = tree(send(head, asked, "confirmed")).xpath("//@value[contains(., '<iframe')]")
        page = visitor.get(re.search(f'src="{SITE}(.+?)"', snippet[0])[1])
        framers = re.search("frame-ancestors [^;]+", page.headers["content-security-policy"])[0]
        assert "https://www.example.org" in framers.split()
        page = submit(visitor, page, {"name": "Ada King", "email": "ada@example.org"})
        page = submit(visitor, page)
        while question := re.search(r"What is (\d+) \+ 1", words(page)):
            number = int(question[1])
            known = number // 100 <= CEFR.index("B1")
            page = submit(visitor, page, option(page, str(number + 1) if known else "x"))
        assert "https://www.example.org/b1" in tree(page).xpath("//a/@href")
        [notice] = wait_until(lambda: inbox.mail)
    assert notice.recipients == [address]
    assert "Name: Ada King\nEmail: ada@example.org\nLevel: B1" in notice.text
