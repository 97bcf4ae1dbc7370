"""Recombination: new candidates from the best sentences of a pool's candidates."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from winnow_mt.core.segment import Segment
from winnow_mt.select.alignment import align
from winnow_mt.select.checks import Checker
from winnow_mt.tables import SENTENCES, SPLICED, by_pool
from winnow_mt.text.languages import Language

Row = dict[str, Any]
ORIGIN = "splice"


def sentence_pools(pool: pa.Table) -> pa.Table:
    """A pool for each sentence that can be aligned, from the sound candidates that have it."""
    tables, paragraph, count = [SENTENCES.empty_table()], None, 0
    for members in by_pool(pool):
        first = members.slice(0, 1).to_pylist()[0]
        sound = members.filter(members["flaw"].is_null())
        texts, numbers = sound["text"].to_pylist(), sound["candidate"].to_pylist()
        slots = align(first["source"], texts)
        if first["paragraph"] != paragraph:
            paragraph, count = first["paragraph"], 0
        rows = [
            {"paragraph": paragraph, "part": part, "candidate": number, "whole": first["part"]}
            | {"gap": slot.gap, "source": slot.source, "text": slot.texts[text]}
            for part, slot in enumerate(slots, count)
            for number, text in zip(numbers, texts, strict=True)
            if text in slot.texts
        ]
        count += len(slots)
        tables.append(pa.Table.from_pylist(rows, SENTENCES))
    return pa.concat_tables(tables).combine_chunks()


def with_splices(
    pool: pa.Table,
    sentences: pa.Table,
    metrics: Collection[str],
    segments: Mapping[int, Segment],
    languages: tuple[Language, Language],
    checks: Sequence[str],
) -> pa.Table:
    """`pool` with each paragraph's splices after its candidates. `sentences` have been ranked."""
    ranked = sentences.filter(sentences["mean_rank"].is_valid())
    wholes = {
        (rows["paragraph"][0].as_py(), rows["whole"][0].as_py()): rows
        for rows in by_pool(ranked, "whole")
    }
    tables = [SPLICED.empty_table()]
    for members in by_pool(pool):
        donors = pa.nulls(len(members), SPLICED.field("donors").type)
        tables.append(members.append_column("donors", donors))
        last = members.slice(len(members) - 1).to_pylist()[0]
        if (aligned := wholes.get((last["paragraph"], last["part"]))) is None:
            continue
        slots = [list(rows) for _, rows in groupby(aligned.to_pylist(), itemgetter("part"))]
        segment = segments.get(last["paragraph"], Segment("")).part(last["source"])
        known, checker = set(members["text"].to_pylist()), Checker(segment, languages, checks)
        splices: list[Row] = []
        for chosen in _choices(slots, metrics):
            if (text := "".join(row["gap"] + row["text"] for row in chosen)) not in known:
                known.add(text)
                splices.append(
                    last
                    | {"origin": ORIGIN, "sample": None, "tokens": None, "truncated": False}
                    | {"text": text, "flaw": checker.flaw(text)}
                    | {"candidate": last["candidate"] + 1 + len(splices)}
                    | {"donors": [row["candidate"] for row in chosen]}
                )
        tables.append(pa.Table.from_pylist(splices, SPLICED))
    return pa.concat_tables(tables).combine_chunks()


def _choices(slots: Sequence[list[Row]], metrics: Collection[str]) -> Iterator[list[Row]]:
    """The best sentences by the mean rank, then by each metric, which suits any weights."""
    for column in ("mean_rank", *(f"rank_{name}" for name in metrics)):
        yield [min(rows, key=itemgetter(column, "mean_rank")) for rows in slots]
