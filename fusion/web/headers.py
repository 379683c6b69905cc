"""The headers that keep a page to Fusion's own scripts, styles and frames."""

from flask import Blueprint, Response

routes = Blueprint("headers", __name__)

_SOURCES = {
    "default-src": "'none'",
    **dict.fromkeys(("script-src", "style-src", "img-src", "connect-src", "form-action"), "'self'"),
    **dict.fromkeys(("manifest-src", "worker-src"), "'self'"),
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}


def content_policy(**changes: str) -> dict[str, str]:
    """The header for a response that needs other sources, as in `style_src="'self' 'unsafe-inline'"`."""
    sources = _SOURCES | {name.replace("_", "-"): value for name, value in changes.items()}
    return {"Content-Security-Policy": "; ".join(f"{name} {value}" for name, value in sources.items())}


_USUAL = {
    **content_policy(),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@routes.after_app_request
def harden(response: Response) -> Response:
    for name, value in _USUAL.items():
        response.headers.setdefault(name, value)
    return response
