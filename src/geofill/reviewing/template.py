"""The page's files, and its HTML: linked for the server, or with everything inside for a report."""

import base64
import hashlib
import json
import posixpath
import re
from functools import cache
from pathlib import Path

PAGE = Path(__file__).with_name("page")
BASE_MAP = "vendor/natural-earth.json.gz"
# Not from `mimetypes`: on Windows it reads the registry, which often calls scripts plain text.
MEDIA_TYPES = {
    ".css": "text/css",
    ".gz": "application/gzip",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
LOCKED_DOWN = "default-src 'none'; base-uri 'none'; form-action 'none'"

_LEAFLET = "vendor/leaflet.js"
_IMPORT = re.compile(r'(?<= from ")\.[^"]+\.js(?=")')
_ASSET = re.compile(r"(?<=url\()\.\./[^)]+")


@cache
def page_files() -> dict[str, Path]:
    paths = (path for path in sorted(PAGE.rglob("*")) if path.suffix in MEDIA_TYPES)
    return {path.relative_to(PAGE).as_posix(): path for path in paths}


def linked_page(base: str) -> str:
    """`base` is where `page_files` are served."""
    head = [f'<link rel="icon" href="{base}/icon.svg" />']
    head += [f'<link rel="stylesheet" href="{base}/{name}" />' for name in _styles()]
    head += [f'<link rel="modulepreload" href="{base}/{name}" />' for name in _modules()]
    scripts = f'<script src="{base}/{_LEAFLET}"></script><script type="module" src="{base}/main.js"></script>'
    return _filled("".join(head), scripts)


def whole_page(data: str) -> str:
    """One file that asks nothing of any host. `data` is JSON."""
    imports = json.dumps({"imports": {name: _data_url(name, _with_bare_imports(name)) for name in _modules()}})
    start, leaflet = 'import "main.js";', _text(_LEAFLET)
    style = "".join(_ASSET.sub(lambda found: _data_url(found[0][3:]), _text(name)) for name in _styles())
    scripts = " ".join(map(_policy_hash, (imports, start, leaflet)))
    policy = (
        f"{LOCKED_DOWN}; script-src data: {scripts}; style-src {_policy_hash(style)}; img-src data:; font-src data:"
    )
    licences = "\n".join(path.read_text("utf-8") for path in sorted(PAGE.glob("vendor/*.LICENSE")))
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}" />'
        f'<link rel="icon" href="{_data_url("icon.svg")}" /><style>{style}</style>'
        f'<script type="importmap">{imports}</script>'
    )
    inert = data.replace("<", "\\u003c")  # so that no caption can end the element
    body = (
        f'<script id="report" type="application/json">{inert}</script>'
        f'<script>{leaflet}</script><script type="module">{start}</script>'
        f'<script type="text/plain">{licences}</script>'
    )
    return _filled(head, body)


def base64_of(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _filled(head: str, body: str) -> str:
    top, middle, bottom = re.split("<!-- head -->|<!-- body -->", _text("index.html"))
    return top + head + middle + body + bottom


def _styles() -> list[str]:
    return ["vendor/leaflet.css", *(name for name in page_files() if name.startswith("styles/"))]


def _modules() -> list[str]:
    return [name for name in page_files() if name.endswith(".js") and name != _LEAFLET]


def _text(name: str) -> str:
    return (PAGE / name).read_text("utf-8")


def _with_bare_imports(name: str) -> bytes:
    """A module in a data URL has no folder, so it names the others as the import map does."""
    folder = posixpath.dirname(name)
    return _IMPORT.sub(lambda found: posixpath.normpath(posixpath.join(folder, found[0])), _text(name)).encode()


def _data_url(name: str, content: bytes | None = None) -> str:
    return f"data:{MEDIA_TYPES[Path(name).suffix]};base64,{base64_of(content or (PAGE / name).read_bytes())}"


def _policy_hash(inline: str) -> str:
    return f"'sha256-{base64_of(hashlib.sha256(inline.encode()).digest())}'"
