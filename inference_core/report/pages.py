"""What the HTML pages share. Each is one file, and all text on it is escaped."""

import base64
from datetime import UTC, datetime
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from inference_core.report import presentation
from inference_core.version import __version__


@cache
def _templates() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    pages.globals |= {"words": presentation, "embedded": embedded, "version": __version__}
    return pages


def render_page(template: str, **content: Any) -> str:
    page = _templates().get_template(template)
    return page.render(content, written=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"))


def embedded(picture: Figure | bytes | None) -> str | None:
    """Bytes are a JPEG already."""
    if isinstance(picture, Figure):
        picture.savefig(buffer := BytesIO(), format="jpeg", dpi=170, pil_kwargs={"quality": 90})
        picture = buffer.getvalue()
    return f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}" if picture else None
