"""An SVG chart with a line for each workload and a mark for each contender."""

from html import escape

from .report import RIVALS, Row

COLOURS = {
    "library": "#777777",
    "tileiras": "#009e73",
    "triton": "#e69f00",
    "portable": "#56b4e9",
    "native": "#0050a0",
}
LEFT, PLOT_WIDTH, TOP, LINE_HEIGHT = 170, 560, 74, 17


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return (
        f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}">{escape(words)}</text>'
    )


def mark(x: float, y: float, contender: str) -> str:
    """Ours are discs and the peers are bars, so that neither hides the other."""
    colour = COLOURS[contender]
    if contender in RIVALS:
        return f'<rect x="{x - 1.5:.1f}" y="{y - 7}" width="3" height="14" fill="{colour}"/>'
    return f'<circle cx="{x:.1f}" cy="{y}" r="4" fill="{colour}"/>'


def draw(rows: list[Row], device: str) -> str:
    speeds = [
        {x: ratio for x in COLOURS if (ratio := row.ratio(x, RIVALS))} for row in rows
    ]
    quarters = max(
        [5, *(int(4 * speed) + 1 for line in speeds for speed in line.values())]
    )
    right, bottom = LEFT + PLOT_WIDTH, TOP + LINE_HEIGHT * len(rows)

    def place(speed: float) -> float:
        return LEFT + PLOT_WIDTH * 4 * speed / quarters

    parts = [text(LEFT, 14, f"Speed relative to the fastest peer, on an {device}")]
    for index, contender in enumerate(COLOURS):
        parts += [mark(LEFT + 4 + 100 * index, 38, contender)]
        parts += [text(LEFT + 14 + 100 * index, 38, contender)]
    for quarter in range(quarters + 1):
        x, colour = place(quarter / 4), "#999" if quarter == 4 else "#e4e4e4"
        parts += [f'<path d="M{x:.1f} {TOP - 12}V{bottom - 6}" stroke="{colour}"/>']
        parts += [text(x, bottom + 4, f"{quarter / 4:g}", "middle")]
    for index, (row, line) in enumerate(zip(rows, speeds, strict=True)):
        y = TOP + LINE_HEIGHT * index
        parts += [text(LEFT - 8, y, row.workload.name, "end")]
        parts += [f'<path d="M{LEFT} {y}H{right}" stroke="#eee"/>']
        parts += [mark(place(speed), y, contender) for contender, speed in line.items()]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + 20}" height="{bottom + 20}" '
        'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )
