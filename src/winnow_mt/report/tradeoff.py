"""Quality against compute, as a figure and a table."""

import math
from typing import Any

from winnow_mt.report.svg import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, canvas, draw, markup
from winnow_mt.report.tables import markdown_table

WIDTH, HEIGHT = 640, 340
LEFT, RIGHT, TOP, BOTTOM = 50, 615, 45, 300
COLOURS = {"paper": BLUE, "cascade": GREEN, "recombination": PURPLE, "all three": ORANGE}


def _seconds(point: dict[str, Any]) -> float:
    return sum(point["seconds"].values())


def figure(result: dict[str, Any]) -> str:
    points = [point for point in result["points"] if point["method"] in COLOURS]
    first, last = (math.log10(end(map(_seconds, points))) for end in (min, max))
    qualities = [result["one_sample"], *(point["chrf"] for point in points)]
    low, high = math.floor(min(qualities)), math.floor(max(qualities)) + 1

    def x(seconds: float) -> float:
        return LEFT + 10 + (RIGHT - LEFT - 10) * (math.log10(seconds) - first) / (last - first or 1)

    def y(chrf: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (chrf - low) / (high - low)

    svg = canvas(WIDTH, HEIGHT)
    draw(svg, "text", "chrF", x=LEFT - 8, y=TOP - 16, text_anchor="end")
    for level in range(low, high + 1, 1 + (high - low) // 8):
        draw(
            svg, "line", x1=LEFT, x2=RIGHT, y1=y(level), y2=y(level), stroke=GREY, stroke_width=0.5
        )
        draw(svg, "text", str(level), x=LEFT - 8, y=y(level) + 4, text_anchor="end")
    for power in range(math.floor(first), math.ceil(last)):
        for tick in (step * 10.0**power for step in (1, 2, 5)):
            if first <= math.log10(tick) <= last:
                draw(svg, "text", f"{tick:g}", x=x(tick), y=BOTTOM + 16, text_anchor="middle")
    title = f"Seconds of compute for {result['paragraphs']} paragraphs; each point has its N"
    draw(svg, "text", title, x=(LEFT + RIGHT) / 2, y=BOTTOM + 34, text_anchor="middle")
    single = y(result["one_sample"])
    draw(svg, "line", x1=LEFT, x2=RIGHT, y1=single, y2=single, stroke=INK, stroke_dasharray="5 3")
    draw(svg, "text", "one sample", x=RIGHT, y=single - 5, text_anchor="end")

    for index, (method, colour) in enumerate(COLOURS.items()):
        marks = {
            p["samples"]: (x(_seconds(p)), y(p["chrf"])) for p in points if p["method"] == method
        }
        curve = draw(svg, "g", fill=colour)
        draw(curve, "text", f"● {method}", x=LEFT + 130 * index, y=TOP - 16, font_size=13)
        path = " ".join(f"{a:.1f},{b:.1f}" for a, b in marks.values())
        draw(curve, "polyline", points=path, fill="none", stroke=colour, stroke_width=1.5)
        for size, (a, b) in marks.items():
            draw(curve, "circle", cx=a, cy=b, r=3)
            if shift := {"paper": 15, "all three": -8}.get(method):
                draw(curve, "text", str(size), x=a, y=b + shift, text_anchor="middle")
    return markup(svg)


def table(result: dict[str, Any]) -> str:
    def difference(values: list[float]) -> str:
        return "{:+.2f} [{:+.2f}, {:+.2f}]".format(*values)

    largest = max(point["samples"] for point in result["points"])
    metrics = list(result["points"][0]["pairs"])
    header = ["Method", "N", "Seconds", "Tokens", *(f"Pairs, {name}" for name in metrics), "chrF"]
    header += ["Over the paper's", f"Over the paper's at {largest}", "Same winner"]
    rows = [
        [point["method"], str(point["samples"]), f"{_seconds(point):.1f}"]
        + [
            f"{count:,}"
            for count in (sum(point["tokens"].values()), *map(point["pairs"].get, metrics))
        ]
        + [f"{point['chrf']:.2f}", difference(point["over_paper"])]
        + [difference(point["over_largest"]), f"{point['same']:.0%}"]
        for point in result["points"]
    ]
    remarks = [
        f"{result['paragraphs']} paragraphs. One sample has a chrF of {result['one_sample']:.2f}. "
        "In brackets, paired 95% confidence intervals.",
        "Seconds are those of a fresh run at this store's measured rates: sampling, scoring, "
        "checks and selection, without starting jobs or loading models.",
    ]
    return markdown_table("Quality against compute", [header, *rows], remarks)
