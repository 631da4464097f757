"""The web page's files. They need no token, and hold nothing of any run."""

from pathlib import Path

from aiohttp import web

FOLDER = Path(__file__).with_name("web")

_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; style-src 'self'"
)
# It shows a report in a frame, which inherits this policy, and a report carries its styles inline.
_VIEWER = "viewer.html"
_VIEWER_POLICY = f"{_POLICY} 'unsafe-inline'; frame-src blob:; font-src data:"


def page_files() -> dict[str, Path]:
    """By URL path. Only these are served, so no request ever names a file."""
    files = {
        f"/{path.relative_to(FOLDER).as_posix()}": path
        for path in sorted(FOLDER.rglob("*"))
        if path.suffix in _MEDIA_TYPES
    }
    return files | ({"/": files["/index.html"]} if "/index.html" in files else {})


def page_response(path: Path) -> web.Response:
    policy = _VIEWER_POLICY if path.name == _VIEWER else _POLICY
    headers = {"Content-Type": _MEDIA_TYPES[path.suffix], "Content-Security-Policy": policy}
    return web.Response(body=path.read_bytes(), headers=headers)
