"""A hook for MkDocs: turn the LaTeX that GitHub shows into MathML, which needs no script."""

import re
from typing import Any

from latex2mathml.converter import convert

# Code is matched too, so that a dollar sign in it is passed over.
PIECES = re.compile(
    r"```math\n(?P<block>.*?)```|```.*?```|`[^`]*`|\$(?P<inline>[^$\n]+)\$", re.DOTALL
)


def on_page_markdown(markdown: str, **_: Any) -> str:
    return PIECES.sub(as_mathml, markdown)


def as_mathml(piece: re.Match[str]) -> str:
    if piece["block"]:
        return f'<div class="equation">{convert(piece["block"], display="block")}</div>'
    if piece["inline"]:
        return convert(piece["inline"])
    return piece[0]
