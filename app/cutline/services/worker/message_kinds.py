"""Every kind of outgoing message. A name in `KindName` with no case here is a type error."""

from typing import assert_never, get_args

from cutline.services.lti.gradebook.grade_return import GRADES
from cutline.services.mailings.messages import MAIL
from cutline.services.outbox.kind import Kind, KindName
from cutline.services.outbox.webhooks import WEBHOOKS


def kind_named(name: KindName) -> Kind:
    match name:
        case "webhook":
            return WEBHOOKS
        case "grade":
            return GRADES
        case "mail":
            return MAIL
        case _:
            assert_never(name)


KINDS = tuple(kind_named(name) for name in get_args(KindName))
