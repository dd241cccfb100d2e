"""Data as the page carries it."""

import json

from markupsafe import Markup


def embedded(data: object) -> Markup:
    """JSON for a script element, which only a "<" could end. `tojson` would swell other scripts."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return Markup(text.replace("<", r"\u003c"))
