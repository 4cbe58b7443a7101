"""Messages to other systems: written with the result that they report, and sent at least once."""

from cutline.services.outbox.announcing import announce, forget_examinee

__all__ = ["announce", "forget_examinee"]
