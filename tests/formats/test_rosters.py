import pytest

from cutline.errors import InvalidInput
from cutline.formats.rosters import RosterEntry, read_roster


def test_an_examinee_falls_back_to_the_email_and_then_the_name():
    text = (
        "Class list\nStudent ID;First name;Surname;E-mail;Class;Extra time (mins)\n"
        "007;Zoë;Müller;z@example.org;A;15 min\n;Li;Li;l@example.org;;n/a\n;Cy;Ode;;;\n"
    )
    assert read_roster(text.encode("cp1252"), "list.csv") == [
        RosterEntry("007", "Zoë Müller", "z@example.org", "A", 15),
        RosterEntry("l@example.org", "Li Li", "l@example.org"),
        RosterEntry("Cy Ode", "Cy Ode"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("email\na@example.org\nA@example.org\n", "rows 2 and 3"),
        ("name,email\nAnn,nowhere\n", "row 2: “nowhere”"),
        ("name,extra minutes\nAnn,25%\n", "whole number of minutes"),
        ("name,Extra time (%)\nAnn,25\n", "in minutes"),
        ("a@example.org\nb@example.org\n", "header row"),
    ],
)
def test_a_doubtful_roster_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_roster(text.encode(), "list.csv")
