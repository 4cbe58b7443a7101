import re
from importlib.resources import files

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from jinja2 import nodes

from cutline.paths import TEMPLATES
from cutline.web.rendering.languages import LANGUAGES, SOURCE_LANGUAGE
from cutline.web.rendering.pages import templates
from tests.support.exams import fixed_exam, start
from tests.support.taking import finish, tree, words


def placeholders(text):
    return set(re.findall(r"%\((\w+)\)s", text))


@pytest.mark.parametrize("language", sorted(set(LANGUAGES) - {SOURCE_LANGUAGE}))
def test_every_string_is_translated_and_none_is_left_over(language):
    with (files("cutline") / "locale" / f"{language}.po").open("rb") as source:
        catalog = read_po(source)
    found = extract_from_dir(TEMPLATES / "take", [("**.html", "jinja2")])
    assert {message.id for message in catalog if message.id} == {each[2] for each in found}
    assert "Model-written" in catalog.header_comment
    for message in list(catalog)[1:]:
        assert not message.fuzzy
        if message.pluralizable:
            assert len(message.string) == catalog.num_plurals
            assert all(form and placeholders(form) <= {"num"} for form in message.string)
        else:
            assert message.string not in ("", message.id)
            assert placeholders(message.string) == placeholders(message.id)


def test_no_text_in_an_examinees_template_bypasses_gettext():
    for path in (TEMPLATES / "take").rglob("*.html"):
        literal = "".join(
            node.data for node in templates.parse(path.read_text()).find_all(nodes.TemplateData)
        )
        assert not re.findall(r"[A-Za-z]+", re.sub("<[^>]*>", "", literal)), path.name


def test_the_exam_chooses_the_language_and_direction(site, api):
    exam = fixed_exam(api, delivery={"language": "ar", "time_limit_minutes": 2})
    page = site.client(headers={"Accept-Language": "es"}).get(start(api, exam, start=False)["url"])
    assert (tree(page).get("lang"), tree(page).get("dir")) == ("ar", "rtl")
    assert "4 أسئلة" in words(page)
    assert "دقيقتان" in words(page)


@pytest.mark.parametrize(
    ("language", "cut_scores", "ladder"),
    [
        ("es", [1, 2, 3], ["inferior al básico", "básico", "competente", "avanzado"]),
        ("ar", [1, 2, 3, 4], [f"المستوى {n}" for n in range(1, 6)]),
    ],
)
def test_the_default_level_names_are_translated(api, client, language, cut_scores, ladder):
    exam = fixed_exam(api, cut_scores=cut_scores, delivery={"language": language})
    page = finish(client, client.get(start(api, exam)["url"]))
    assert [each.text_content() for each in tree(page).xpath("//ol/li")] == ladder


def test_spanish_addresses_everyone_formally():
    spanish = (files("cutline") / "locale" / "es.po").read_text("utf-8")
    familiar = r"\b(?:tus?|tú|obtén|vuelve a|revisa cada|espera un|compruébalo)\b"
    assert re.findall(familiar, spanish, re.IGNORECASE) == []
