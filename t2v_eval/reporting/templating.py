"""Renders HTML pages that carry their own style and script, and may load nothing else from outside."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

PAGES = files(__package__) / "pages"


def fill(page: str, scripts: Sequence[str], **values: object) -> str:
    """Render the template `page`.html, with `page`.css and the named scripts in it. Every value is escaped."""
    script = "\n".join((PAGES / f"{name}.js").read_text(encoding="utf-8") for name in ("dom", *scripts))
    style = "\n".join((PAGES / f"{name}.css").read_text(encoding="utf-8") for name in ("base", page))
    fingerprint = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment = Environment(
        loader=PackageLoader(__package__, "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(f"{page}.html").render(values, script=script, style=style, fingerprint=fingerprint)
