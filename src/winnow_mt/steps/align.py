from pathlib import Path

from winnow_mt.runtime.cost import Cost
from winnow_mt.select.splices import sentence_pools
from winnow_mt.tables import read_settings, read_table, write_table


def align(pool: Path, output: Path) -> None:
    """Divide a shard's candidates into a pool for each sentence, where they can be aligned."""
    cost = Cost()
    sentences = sentence_pools(read_table(pool))
    cost.computed = len(sentences)
    write_table(output, sentences, read_settings(pool) | {"costs": [cost.record("align")]})
