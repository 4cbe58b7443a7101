"""The schema. Importing this package puts every table into `metadata`."""

from cutline.db.columns import metadata
from cutline.db.tables import (
    access,
    attempts,
    banks,
    certificates,
    classes,
    exams,
    forms,
    lti,
    organisation,
    outbox,
    reports,
    reviews,
    screening,
    standards,
    visits,
    work,
)

__all__ = [
    "access",
    "attempts",
    "banks",
    "certificates",
    "classes",
    "exams",
    "forms",
    "lti",
    "metadata",
    "organisation",
    "outbox",
    "reports",
    "reviews",
    "screening",
    "standards",
    "visits",
    "work",
]
