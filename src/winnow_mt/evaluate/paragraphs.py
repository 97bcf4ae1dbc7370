"""Which paragraphs of a test set count in an evaluation."""

from typing import Any


def evaluated_paragraphs(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All metrics see the same: no test suites, and only those with a reference if any has one."""
    general = [row for row in rows if not row["is_test_suite"]] or rows
    return [row for row in general if row["references"]] or general
