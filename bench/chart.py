"""Draws the table "At a glance" of docs/performance.md, as docs/speed.svg."""

import re
from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).parents[1] / "docs"
_WIDTH, _LABELS, _LONGEST, _ROW = 720, 210, 370, 22


def draw(page: str) -> str:
    table = page.partition("### At a glance")[2].partition("\n#")[0]
    rows = re.findall(
        r"^\| (.*?) \|.*\| (.*?) \| .*? \| \*\*([\d.]+)x\*\* \|$", table, re.MULTILINE
    )
    scale, height = _LONGEST / max(float(ratio) for *_, ratio in rows), _ROW * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LABELS}" y="18" font-weight="bold">Speed over the fastest peer</text>',
    ]
    for number, (work, peer, ratio) in enumerate(rows):
        label = f"{ratio}x {escape(peer.strip('`'))}"
        top, length = _ROW * number + 30, round(float(ratio) * scale)
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 13}" text-anchor="end">{escape(work)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="16" fill="#2a6fb0"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 13}">{label}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw((DOCS / "performance.md").read_text(encoding="utf-8")))
