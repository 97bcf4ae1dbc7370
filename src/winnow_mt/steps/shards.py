"""Which paragraphs a job takes."""

from pathlib import Path
from typing import Any, NamedTuple

from winnow_mt.languages import Language, language
from winnow_mt.tables import read_settings, read_table


class Shard(NamedTuple):
    rows: list[dict[str, Any]]
    source: Language
    target: Language

    @classmethod
    def read(cls, paragraphs: Path, name: str) -> "Shard":
        """`name` is such as 2-of-4. Paragraphs are dealt in turn, which evens out the shards."""
        number, count = map(int, name.split("-of-"))
        settings = read_settings(paragraphs)
        rows = read_table(paragraphs)[number - 1 :: count].to_pylist()
        return cls(rows, language(settings["source"]), language(settings["target"]))
