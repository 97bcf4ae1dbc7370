import json
from collections import Counter
from pathlib import Path
from typing import Any

from winnow_mt.core.files import write_text
from winnow_mt.errors import WinnowError
from winnow_mt.evaluate.edits import edit_counts, edit_outcomes
from winnow_mt.formats import read_documents, render
from winnow_mt.formats.testset import TestSet
from winnow_mt.runtime.progress import say
from winnow_mt.select.winners import by_paragraph, paragraph_text
from winnow_mt.tables import open_table, paragraph_batches
from winnow_mt.text.languages import language

COLUMNS = ["paragraph", "part", "gap", "source", "origin", "text", "flaw", "selected"]
LISTED = 5  # flawed paragraphs in the terminal; the summary has all


def assemble(testset: TestSet, system: str, candidates: Path, output: Path, summary: Path) -> None:
    """Put the winners in the places of their sources, and sum up the run."""
    winners: list[dict[str, Any]] = []
    flaws: Counter[str | None] = Counter()
    for batch in open_table(candidates)[0].iter_batches(columns=COLUMNS):
        winners += batch.filter(batch["selected"]).to_pylist()
        flaws.update(batch["flaw"].to_pylist())
    chosen = by_paragraph(winners)

    documents = read_documents(testset)
    places = [(document, paragraph) for document in documents for paragraph in document.paragraphs]
    sources = ["".join(part["gap"] + part["source"] for part in parts) for parts in chosen]
    if sources != [paragraph.text for _, paragraph in places]:
        raise WinnowError(f"{testset.path} has changed since the run began: run again")

    space = language(testset.target).space
    texts = [paragraph_text(parts, space) for parts in chosen]
    unsound = [
        {"paragraph": index, "document": document.id, "line": paragraph.line, "flaws": found}
        for index, ((document, paragraph), parts) in enumerate(zip(places, chosen, strict=True))
        if (found := sorted({p["flaw"] if p["text"] else "empty" for p in parts} - {None}))
    ]
    report: dict[str, Any] = {
        "documents": len(documents),
        "paragraphs": len(places),
        "candidates": flaws.total(),
        "rejected": {flaw: count for flaw, count in flaws.most_common() if flaw},
        "winners": dict(Counter(winner["origin"] for winner in winners).most_common()),
        "unsound": unsound,
    }
    if open_table(candidates)[1].get("has_drafts"):
        outcomes = map(edit_outcomes, paragraph_batches(candidates))
        report["edits"] = edit_counts({key: batch[key] for batch in outcomes for key in batch})
    write_text(summary, json.dumps(report, ensure_ascii=False, indent=2) + "\n")
    write_text(output, render(testset, documents, texts, system))
    say(describe(summary))


def describe(summary: Path) -> str:
    report = json.loads(summary.read_bytes())
    rejected = ", ".join(f"{count} {flaw}" for flaw, count in report["rejected"].items())
    lines = [
        f"Translated {_count(report, 'paragraphs')} from {_count(report, 'candidates')}"
        + (f" (rejected: {rejected})" if rejected else "")
    ]
    if "edits" in report:
        lines.append(
            "Drafts: " + ", ".join(f"{n} {outcome}" for outcome, n in report["edits"].items())
        )
    if unsound := report["unsound"]:
        lines.append(f"{len(unsound)} had no sound candidate; all are in {summary.absolute()}")
        lines += [f"  line {row['line']}: {', '.join(row['flaws'])}" for row in unsound[:LISTED]]
    return "\n".join(lines)


def _count(report: dict[str, Any], plural: str) -> str:
    return f"{report[plural]:,} {plural[:-1] if report[plural] == 1 else plural}"
