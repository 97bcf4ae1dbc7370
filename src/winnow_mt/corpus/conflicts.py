"""The checks that need the whole corpus: duplicates, mappings and overlap with test sets.

DuckDB runs them on 128-bit digests, in a fixed amount of memory and otherwise on disk.
"""

import glob
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

MEMORY = "1GB"
MAX_THREADS = 4  # each needs its share of that memory


def _letters(column: str) -> str:
    """Case, spaces and punctuation do not make a test sentence another one."""
    return rf"regexp_replace(lower({column}), '[^\pL\pM\pN]+', '', 'g')"


def _ambiguous(side: str, other: str) -> str:
    return f"""
        SELECT pair FROM digests WHERE is_sound AND {side} IN
        (SELECT {side} FROM digests WHERE is_sound GROUP BY 1 HAVING min({other}) < max({other}))"""


# In the paper's order, in which duplicates go before pairs in the wrong language.
QUERIES: dict[str, str] = {
    "duplicate": """
        SELECT pair FROM digests JOIN
        (SELECT source, target, min(pair) AS first FROM digests GROUP BY 1, 2 HAVING count(*) > 1)
        USING (source, target) WHERE pair > first""",
    "one_to_many": _ambiguous("source", "target"),
    "many_to_one": _ambiguous("target", "source"),
    "overlap": f"""
        SELECT pair FROM pairs WHERE reason IS NULL
        AND ({_letters("source")} IN (FROM held_out) OR {_letters("target")} IN (FROM held_out))""",
}
REASONS = (None, *QUERIES)


def find_conflicts(
    shards: Sequence[Path],
    size: int,
    checks: Collection[str],
    excluded: Collection[str],
    scratch: Path,
    threads: int,
) -> NDArray[np.int8]:
    """For each of the `size` pairs in `shards`, an index into REASONS."""
    verdicts = np.zeros(size, np.int8)
    scratch.mkdir(parents=True, exist_ok=True)
    settings: dict[str, Any] = {"memory_limit": MEMORY, "threads": min(threads, MAX_THREADS)}
    settings |= {"preserve_insertion_order": False, "enable_external_file_cache": False}
    with (
        TemporaryDirectory(prefix=".", dir=scratch) as folder,
        duckdb.connect(config={**settings, "temp_directory": folder}) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        patterns = [glob.escape(str(path)) for path in shards]
        database.read_parquet(patterns, hive_partitioning=False).create_view("pairs")
        database.register("excluded", pa.table({"text": pa.array(list(excluded), pa.string())}))
        database.execute(f"""
            CREATE TABLE held_out AS SELECT {_letters("text")} AS key FROM excluded WHERE key > '';
            CREATE TABLE digests AS
            SELECT pair, md5_number(source) AS source, md5_number(target) AS target,
                reason IS NULL AS is_sound
            FROM pairs WHERE reason IS NULL OR reason = 'language'""")
        # Backwards, so that the first reason that applies is the one left.
        for reason, query in reversed(QUERIES.items()):
            if reason in checks and (excluded or reason != "overlap"):
                for batch in database.sql(query).to_arrow_reader():
                    verdicts[batch["pair"].to_numpy()] = REASONS.index(reason)
    return verdicts
