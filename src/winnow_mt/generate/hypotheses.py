"""A generator's translations or edits of paragraphs, as a table."""

from collections.abc import Sequence
from dataclasses import fields
from string import Template
from typing import Any

import pyarrow as pa

from winnow_mt.config.schema import Generator
from winnow_mt.generate.editor import Editor
from winnow_mt.generate.generation import Generation
from winnow_mt.generate.parts import Part
from winnow_mt.generate.sampler import Decoding, Sampler
from winnow_mt.score import Pair
from winnow_mt.tables import HYPOTHESES


def hypotheses(
    name: str,
    generator: Generator,
    generation: Generation,
    paragraphs: pa.Table,
    drafts: Sequence[str] | None = None,
    space: str = " ",
) -> pa.Table:
    """`drafts` has one for each paragraph of the test set, and `space` joins their edits."""
    decoding = Decoding(**generator.model_dump(include={field.name for field in fields(Decoding)}))
    sampler = Sampler(generation, decoding)
    ids, sources = (paragraphs[column].to_pylist() for column in ("paragraph", "source"))
    if drafts is None:
        translations = sampler.translate(sources)
    else:
        pairs = [Pair(source, drafts[index]) for index, source in zip(ids, sources, strict=True)]
        edits = Editor(sampler, Template(generator.edit_prompt), space).edit(pairs)
        translations = [[(Part("", s), own)] for s, own in zip(sources, edits, strict=True)]

    numbers = [None] * generator.greedy + list(range(generator.samples))
    columns: dict[str, list[Any]] = {column: [] for column in HYPOTHESES.names}
    for paragraph, parts in zip(ids, translations, strict=True):
        for index, (part, samples) in enumerate(parts):
            common = {"paragraph": paragraph, "part": index, "origin": name, **part._asdict()}
            for column, value in common.items():
                columns[column] += [value] * len(samples)
            for sample in samples:
                for column, value in sample.items():
                    columns[column].append(value)
            columns["sample"] += numbers[: len(samples)]  # it may have stopped early
    return pa.table(columns, HYPOTHESES)
