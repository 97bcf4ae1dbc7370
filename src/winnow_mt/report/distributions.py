"""UvA-MT's Figure 1: each corpus's quality scores, with its threshold, as SVG."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

from winnow_mt.report.svg import BLUE, GREY, ORANGE, canvas, draw, markup

WIDTH, HEIGHT = 330, 200
LEFT, RIGHT, TOP, BOTTOM = 70, 315, 40, 175


def distributions(summaries: Sequence[dict[str, Any]]) -> str:
    scored = [summary for summary in summaries if summary["quality"]]
    figure = canvas(WIDTH * len(scored), HEIGHT)
    for index, summary in enumerate(scored):
        panel = draw(figure, "g", transform=f"translate({index * WIDTH})")
        _draw(panel, summary["name"], summary["quality"])
    return markup(figure)


def _draw(panel: Element, name: str, quality: dict[str, Any]) -> None:
    counts, edges, threshold = quality["counts"], quality["edges"], quality["threshold"]
    ends = [edges[0], edges[-1], edges[0] if threshold is None else threshold]
    low, high, peak = min(ends), max(ends), max(1, *counts)

    def x(score: float) -> float:
        return LEFT + (RIGHT - LEFT) * (score - low) / (high - low)

    add = partial(draw, panel)
    arrow = "" if quality["higher_is_better"] else " ↓"
    add(
        "text",
        f"{name}: {quality['metric']}{arrow}",
        x=LEFT,
        y=14,
        font_size=13,
        font_weight="bold",
    )
    for count, (start, end) in zip(counts, pairwise(edges), strict=True):
        is_kept = threshold is not None and (
            end > threshold if quality["higher_is_better"] else start <= threshold
        )
        height = (BOTTOM - TOP) * count / peak
        box = {"x": x(start), "y": BOTTOM - height, "width": x(end) - x(start), "height": height}
        add("rect", **box, fill=BLUE if is_kept else GREY)
    add("text", f"{peak:,}", x=LEFT - 5, y=TOP + 8, text_anchor="end")
    add("text", "0", x=LEFT - 5, y=BOTTOM, text_anchor="end")
    for score in (low, (low + high) / 2, high):
        add("text", f"{score:.2f}", x=x(score), y=BOTTOM + 16, text_anchor="middle")
    if threshold is not None:
        line = {"x1": x(threshold), "x2": x(threshold), "y1": TOP - 6, "y2": BOTTOM}
        add("line", **line, stroke=ORANGE, stroke_dasharray="5 3")
        add(
            "text",
            f"{threshold:.3g}",
            x=x(threshold),
            y=TOP - 10,
            text_anchor="middle",
            fill=ORANGE,
        )
