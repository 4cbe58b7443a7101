"""Where the templates, static files and migrations are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout keeps them at its root.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

MIGRATIONS = _ROOT / "migrations"
STATIC = _ROOT / "static"
TEMPLATES = _ROOT / "templates"
