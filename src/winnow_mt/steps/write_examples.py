import json
from pathlib import Path

import pyarrow as pa

from winnow_mt.core.files import atomic, folder_digest
from winnow_mt.errors import WinnowError
from winnow_mt.generate.prompts import LocalPrompter
from winnow_mt.models.hub import Snapshot
from winnow_mt.tables import table_writer
from winnow_mt.text.languages import language
from winnow_mt.train.data import Data
from winnow_mt.train.examples import examples

EXAMPLES = pa.schema({"input_ids": pa.list_(pa.int32()), "labels": pa.list_(pa.int32())})


def write_examples(
    corpora: list[Path],
    validation: list[Path],
    base: Path,
    prompt: str,
    output: Path,
    held_out: int = 200,
    max_length: int = 512,
) -> None:
    """Tokenise pairs for fine-tuning. One that is too long is left out and counted, never cut."""
    data, snapshot = Data(corpora, validation, held_out), Snapshot.read(base)
    with atomic(output) as folder:
        with (
            table_writer(folder / "train.parquet", EXAMPLES, {}) as train,
            table_writer(folder / "valid.parquet", EXAMPLES, {}) as valid,
        ):
            for direction in data.corpora:
                source, target = map(language, direction)
                prompter = LocalPrompter(
                    Path(snapshot.folder), prompt, None, source, target, max_length
                )
                if prompter.is_seq2seq:
                    raise WinnowError(f"{snapshot.name}: only decoder-only models are fine-tuned")
                limit = min(max_length, prompter.window)
                for split, blocks in data.splits(direction).items():
                    for rows in (examples(prompter, *sides) for sides in blocks):
                        fitting = [row for row in rows if len(row["input_ids"]) <= limit]
                        writer = train if split == "train" else valid
                        writer.write_table(pa.Table.from_pylist(fitting, EXAMPLES))
                        data.count(direction, split, len(rows), len(fitting))
        about = {"directions": data.summary(), "digest": folder_digest(folder)}
        (folder / "data.json").write_text(json.dumps(about, indent=2))
