"""The manual is complete, its links lead somewhere, and its examples run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from cutline.cli.main import app
from cutline.engine.design.keys import design_keys
from cutline.formats.banks.read import read_bank
from cutline.formats.designs import read_design
from cutline.formats.people.rosters import read_roster
from cutline.formats.responses.read import read_responses
from cutline.settings import Settings
from tests.support.processes import new_key
from tests.support.tools import missing

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(group, name="cutline"):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def test_every_command_and_option_is_documented():
    page = (DOCS / "commands.md").read_text()
    for name, command in commands(get_command(app)):
        assert f"`{name}" in page
        for option in (each for each in command.params if each.opts[0].startswith("--")):
            assert (option.secondary_opts or option.opts)[0] in page, name


def test_every_setting_is_documented():
    page = (DOCS / "operations.md").read_text()
    assert [name for name in Settings.model_fields if f"`CUTLINE_{name.upper()}`" not in page] == []


def test_every_design_key_is_documented():
    page = (DOCS / "design.md").read_text()
    assert [key for key in design_keys() if f"`{key}`" not in page] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    pages = [page.relative_to(ROOT).as_posix() for page in DOCS.rglob("*.md")]
    assert [page for page in pages if f"({page})" not in readme] == []


@pytest.mark.parametrize("guide", ["teacher", "language-school", "certification-body"])
def test_a_guide_is_short_and_uses_the_consoles_words(guide):
    text = (DOCS / "guides" / f"{guide}.md").read_text()
    console = " ".join(each.read_text() for each in (ROOT / "templates/console").rglob("*.html"))
    labels = [" ".join(label.split()) for label in re.findall(r"\*\*(.+?)\*\*", text, re.DOTALL)]
    words = {part for label in labels for part in label.split(", ")}
    assert [word for word in words if word.lower() not in console.lower()] == []
    assert len(text.splitlines()) < 50


def test_every_link_leads_to_a_file_and_heading():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in anchors, (page.name, path)


def test_the_example_files_are_read_whole():
    (bank, with_parts), (answers,), (roster,), (design,) = (
        [text.encode() for text in blocks(DOCS / f"{name}.md", language)]
        for name, language in (
            ("files", "csv"),
            ("data-files", "csv"),
            ("exams", "csv"),
            ("design", "toml"),
        )
    )
    types = [item.type for item in read_bank(bank, "bank.csv").items]
    assert types == ["choice", "multiple", "choice", "text", "number"]
    parted = read_bank(with_parts, "bank.csv")
    assert {"match", "order", "gaps"} <= {item.type for item in parted.items}
    assert not parted.skipped
    assert read_responses(answers, "a.csv").responses.scores.tolist() == [[1, 1, 0], [0, -1, 0]]
    assert [person.extra_minutes for person in read_roster(roster, "r.csv").people][1] == 15
    assert read_design(design, "design.toml").stopping.max_items == 30


def test_the_python_example_prints_what_the_page_shows(capsys):
    exec("".join(blocks(DOCS / "python.md", "python")), {})
    assert capsys.readouterr().out == "".join(blocks(DOCS / "python.md", "text"))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda page: page.name)
def test_the_shell_examples_run(page, site, database_url, tmp_path):
    for program in ("bash", "curl", "jq"):
        if not shutil.which(program):
            missing(f"{program} is not installed")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "CUTLINE_DATABASE_URL": database_url,
        "URL": site.url,
        "KEY": new_key(database_url),
        "no_proxy": "127.0.0.1",
    }
    finished = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh"))],
        cwd=shutil.copytree(DOCS / "examples", tmp_path / "examples"),
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert finished.returncode == 0, finished.stderr
    assert finished.stdout.endswith("".join(blocks(page, "text")))
