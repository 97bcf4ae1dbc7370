import json
from pathlib import Path

from winnow_mt.core.files import atomic
from winnow_mt.corpus.blocks import Blocks
from winnow_mt.errors import WinnowError


def export(pairs: Path, output: Path, language: str = "") -> None:
    """Write one language's side of a table of pairs as lines, or else its rows as JSON Lines."""
    blocks, encode = Blocks(pairs), json.JSONEncoder(ensure_ascii=False).encode
    sides = {blocks.settings[side]: side for side in ("source", "target")}
    if language and language not in sides:
        raise WinnowError(f"{pairs} has {' and '.join(sides)}, not {language}")

    def lines(index: int) -> list[str]:
        if language:
            return blocks.read(index, [sides[language]])[0].to_pylist()
        rows = blocks.read(index).drop_columns("pair").to_pylist()
        return [encode(row | {"file": blocks.settings["files"][row["file"]][0]}) for row in rows]

    with atomic(output) as partial, partial.open("wb") as file:
        for index in range(len(blocks)):
            file.write("\n".join([*lines(index), ""]).encode())
