"""Put a letter into words. Each is written once, as HTML, and its plain text is read off that."""

from lxml import etree

from cutline.outbound.mail.message import Wording
from cutline.services.organisation.looks import Look
from cutline.services.outbox.letters import Letter
from cutline.web.rendering.languages import render


def word(letter: Letter, look: Look, site: str) -> Wording:
    values = {**letter.values, "name": letter.name, "look": look, "site": site}
    html = render(letter.language, letter.template, values)
    page = etree.fromstring(html, etree.HTMLParser())
    # The text needs no button, as the link is spelled out below each.
    blocks = (each for each in page.iter("h1", "p") if each.get("class") != "button")
    text = "\n\n".join(map(_plain, blocks))
    return Wording(
        " ".join(page.findtext(".//title", "").split()), f"{text}\n", html, letter.language
    )


def _plain(block: etree._Element) -> str:
    text = etree.tostring(block, method="text", encoding="unicode", with_tail=False)
    return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())
