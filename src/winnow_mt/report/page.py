"""The HTML report: one file with its data, script and style, which needs no network."""

import json
from importlib.resources import files
from string import Template
from typing import Any

from winnow_mt.report.tables import grid, notes


def render_page(testsets: list[dict[str, Any]]) -> str:
    for comparison in (c for testset in testsets for c in testset["comparisons"]):
        comparison |= {"grid": grid(comparison), "notes": notes(comparison)}
    # With no "<" in it, the data cannot end its script element; the script only sets text.
    data = json.dumps(testsets, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    parts = {
        name: (files(__package__) / f"page.{name}").read_text("utf-8")
        for name in ("html", "css", "js")
    }
    return Template(parts.pop("html")).substitute(parts, data=data)
