"""A generator's translations or edits of paragraphs, as a table."""

from collections.abc import Sequence
from dataclasses import fields
from string import Template
from typing import Any

import pyarrow as pa

from winnow_mt.core.segment import Pair, Segment
from winnow_mt.generate.editor import Editor
from winnow_mt.generate.generation import Generation
from winnow_mt.generate.parts import Part
from winnow_mt.generate.sampler import Decoding, Sampler
from winnow_mt.generate.settings import Generator
from winnow_mt.tables import HYPOTHESES


def hypotheses(
    name: str,
    generator: Generator,
    generation: Generation,
    segments: Sequence[Segment],
    drafts: Sequence[str] | None = None,
    space: str = " ",
) -> pa.Table:
    """`drafts` has one for each paragraph of the test set, and `space` joins their edits."""
    decoding = Decoding(**generator.model_dump(include={field.name for field in fields(Decoding)}))
    sampler = Sampler(generation, decoding)
    if drafts is None:
        translations = sampler.translate(segments)
    else:
        pairs = [Pair(segment.text, drafts[segment.paragraph]) for segment in segments]
        edits = Editor(sampler, Template(generator.edit_prompt), space).edit(pairs)
        translations = [[(Part("", s), edited)] for s, edited in zip(segments, edits, strict=True)]

    numbers: list[int | None] = list(range(generator.samples))
    if generator.greedy:
        numbers.insert(0, None)
    columns: dict[str, list[Any]] = {column: [] for column in HYPOTHESES.names}
    for segment, parts in zip(segments, translations, strict=True):
        for index, (part, samples) in enumerate(parts):
            common = {"paragraph": segment.paragraph, "part": index, "origin": name}
            common |= {"gap": part.gap, "source": part.source}
            for column, value in common.items():
                columns[column] += [value] * len(samples)
            for sample in samples:
                for column, value in sample.items():
                    columns[column].append(value)
            columns["sample"] += numbers[: len(samples)]  # it may have stopped early
    return pa.table(columns, HYPOTHESES)
