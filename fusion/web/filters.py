"""What templates can call."""

import json
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from flask import Flask, request
from jinja2 import StrictUndefined
from markupsafe import Markup

from fusion.store import projects
from fusion.text import counted, dollars, one_line
from fusion.web import markup


def install(app: Flask) -> None:
    jinja = app.jinja_env
    jinja.undefined, jinja.trim_blocks, jinja.lstrip_blocks = StrictUndefined, True, True
    jinja.filters.update(
        markdown=markup.markdown,
        moment=moment,
        ago=ago,
        dollars=dollars,
        counted=counted,
        one_line=one_line,
        as_text=as_text,
    )
    jinja.globals.update(here_with=here_with, all_projects=projects.every)


def here_with(**changes: Any) -> str:
    """This page's address with some of its query changed. None removes a name."""
    query = urlencode({name: value for name, value in {**request.args, **changes}.items() if value not in (None, "")})
    return f"{request.path}?{query}" if query else request.path


def as_text(value: str | tuple[str, ...] | dict[str, Any]) -> str:
    """A setting as its text box shows it."""
    if isinstance(value, dict):
        return json.dumps(value, indent=2, ensure_ascii=False) if value else ""
    return value if isinstance(value, str) else "\n".join(value)


def moment(seconds: float, *, relative: bool = False) -> Markup:
    """In UTC, until the browser puts it in its own zone."""
    when = datetime.fromtimestamp(seconds, UTC)
    return Markup('<time datetime="{}"{}>{}</time>').format(
        when.isoformat(), " data-ago" * relative, when.strftime("%d %b %H:%M:%S UTC")
    )


def ago(seconds: float) -> Markup:
    return moment(seconds, relative=True)
