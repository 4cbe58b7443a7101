"""What a server does at its start, done once for all that `forked.py` starts."""

import cutline.services.worker.worker  # noqa: F401
from tests.support import reuse

reuse.install()
