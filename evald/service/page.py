"""The web page's files. They need no token, and hold nothing of any run."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from aiohttp import web

FOLDER = Path(__file__).with_name("web")
_REPORT_ASSETS = Path(__file__).parents[1] / "report" / "page"  # importing that package would load matplotlib

_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; script-src 'self'{script}; style-src 'self'{style}"
)
_VIEWER = "viewer.html"


def page_files() -> dict[str, Path]:
    """By URL path. Only these are served, so no request ever names a file."""
    files = {
        f"/{path.relative_to(FOLDER).as_posix()}": path
        for path in sorted(FOLDER.rglob("*"))
        if path.suffix in _MEDIA_TYPES
    }
    return files | {"/": files["/index.html"], "/base.css": _REPORT_ASSETS / "base.css"}


def page_response(path: Path) -> web.Response:
    policy = _viewer_policy() if path.name == _VIEWER else _POLICY.format(script="", style="")
    headers = {"Content-Type": _MEDIA_TYPES[path.suffix], "Content-Security-Policy": policy}
    return web.Response(body=path.read_bytes(), headers=headers)


def _viewer_policy() -> str:
    """A report shown in its frame inherits this, and carries its own styles and one script inline."""
    script = b64encode(sha256((_REPORT_ASSETS / "report.js").read_text("utf-8").encode()).digest()).decode()
    return _POLICY.format(script=f" 'sha256-{script}'", style=" 'unsafe-inline'")
