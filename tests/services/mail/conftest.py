import pytest

from tests.support.mail import mail_hall


@pytest.fixture
def hall(db):
    with mail_hall(db) as made:
        made.serve()
        yield made
