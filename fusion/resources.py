"""Templates, static files and config: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "config").is_dir() else _PACKAGE.parent

CONFIG = _ROOT / "config"
STATIC = _ROOT / "static"
TEMPLATES = _ROOT / "templates"
