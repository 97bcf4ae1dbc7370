import json
import shutil
from itertools import compress
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from winnow_mt.core.files import atomic, folder_digest
from winnow_mt.generate.engines.nmt import PIECES
from winnow_mt.train.binary import dataset_writer
from winnow_mt.train.data import Data
from winnow_mt.train.fairseq import tag
from winnow_mt.train.vocabulary import fairseq_dictionary


def binarise(
    corpora: list[Path],
    validation: list[Path],
    vocabulary: Path,
    languages: list[str],
    output: Path,
    held_out: int = 2000,
    max_length: int = 256,
    threads: int = 1,
) -> None:
    """Write fairseq's data folder, leaving out and counting the pairs that are too long."""
    data = Data(corpora, validation, held_out)
    pieces = SentencePieceProcessor(str(vocabulary), add_eos=True, num_threads=threads)
    with atomic(output) as folder:
        folder.mkdir()
        shutil.copyfile(vocabulary, folder / PIECES)
        for code in languages:
            (folder / f"dict.{tag(code)}.txt").write_bytes(fairseq_dictionary(pieces).encode())
        for direction in data.corpora:
            source, target = map(tag, direction)
            for split, blocks in data.splits(direction).items():
                prefix = f"{split}.{source}-{target}"
                with (
                    dataset_writer(folder / f"{prefix}.{source}", len(pieces)) as add_sources,
                    dataset_writer(folder / f"{prefix}.{target}", len(pieces)) as add_targets,
                ):
                    for sources, targets in (map(pieces.encode, sides) for sides in blocks):
                        # The language tag takes a position too.
                        pairs = zip(sources, targets, strict=True)
                        fits = [len(a) < max_length and len(b) < max_length for a, b in pairs]
                        add_sources([*compress(sources, fits)])
                        add_targets([*compress(targets, fits)])
                        data.count(direction, split, len(fits), sum(fits))
        about = {
            "languages": languages,
            "directions": data.summary(),
            "digest": folder_digest(folder),
        }
        (folder / "data.json").write_text(json.dumps(about, indent=2))
