"""Draws times beside those of their peers, as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 760
LONGEST_BAR = 520
ROW_HEIGHT = 68


@dataclass(frozen=True)
class Pair:
    work: str
    seconds: float
    peer: str
    peer_seconds: float


def _bar(y: int, name: str, seconds: float, longest: float, color: str) -> str:
    width = LONGEST_BAR * seconds / longest
    return (
        f'<rect x="16" y="{y}" width="{width:.1f}" height="16" fill="{color}"/>'
        f'<text x="{width + 24:.1f}" y="{y + 13}">{escape(name)}, {seconds:.2f} s</text>'
    )


def draw(pairs: Sequence[Pair]) -> str:
    """Each pair has a scale of its own."""
    height = ROW_HEIGHT * len(pairs) + 16
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for row, pair in enumerate(pairs):
        top = ROW_HEIGHT * row + 24
        longest = max(pair.seconds, pair.peer_seconds)
        lines += [
            f'<text x="16" y="{top}" font-weight="bold">{escape(pair.work)}</text>',
            _bar(top + 7, "graphport", pair.seconds, longest, "#1f6feb"),
            _bar(top + 26, pair.peer, pair.peer_seconds, longest, "#b6bcc4"),
        ]
    return "\n".join([*lines, "</svg>\n"])
