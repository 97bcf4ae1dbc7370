from pathlib import Path

import pyarrow as pa

from winnow_mt.generate.settings import Generator
from winnow_mt.models.hub import Snapshot
from winnow_mt.runtime.environments import read_python
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.scoring import Scoring
from winnow_mt.score.settings import Metric
from winnow_mt.tables import CANDIDATE_ID, read_settings, read_table, write_table
from winnow_mt.text.languages import language_pair


def score(
    pool: Path,
    name: str,
    metric: Metric,
    store: Path,
    output: Path,
    model: Path | None = None,
    generator: Generator | None = None,
    environment: Path | None = None,
    threads: int = 1,
    batch_tokens: int | None = None,
) -> None:
    """Score any table of candidates by one metric, computing only what the store lacks."""
    settings, table = read_settings(pool), read_table(pool)
    metric = metric.model_copy(update={"batch_tokens": batch_tokens or metric.batch_tokens})
    scoring = Scoring(
        name,
        metric,
        language_pair(settings),
        store,
        snapshot=Snapshot.read(model) if model else None,
        threads=threads,
        python=read_python(environment),
        generator=generator,
    )

    scores = pa.array(scoring(table), pa.float64())
    result = table.select(CANDIDATE_ID).append_column("score", scores)
    if scoring.statistics:
        result = result.append_column("statistics", pa.array(scoring.statistics))
    about = {"name": name, "higher_is_better": METRICS[metric.kind].higher_is_better}
    about |= {key: settings[key] for key in ("shard", "is_shortlist") if key in settings}
    about["costs"] = [scoring.cost.record(f"score {name}")]
    write_table(
        output, result, metric.model_dump(exclude={"batch_tokens"}) | scoring.identity | about
    )
