from pathlib import Path

from winnow_mt.core.files import atomic
from winnow_mt.corpus.blocks import Blocks
from winnow_mt.train.vocabulary import train_vocabulary


def build_vocabulary(corpora: list[Path], size: int, output: Path) -> None:
    """Train one SentencePiece model on both sides of all corpora."""
    with atomic(output) as partial:
        partial.write_bytes(train_vocabulary([Blocks(path) for path in corpora], size))
