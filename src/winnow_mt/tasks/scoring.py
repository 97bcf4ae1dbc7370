"""Scoring pairs of texts by one metric."""

from collections.abc import Sequence
from pathlib import Path

from winnow_mt.config.schema import Config
from winnow_mt.core import paths
from winnow_mt.pipeline.job import Output
from winnow_mt.pipeline.runner import Runner
from winnow_mt.pipeline.scoring import scoring
from winnow_mt.score.scoring import pairs_table
from winnow_mt.tables import read_table, write_table
from winnow_mt.tasks.workspace import passing_workspace
from winnow_mt.text.languages import Language


def score_texts(
    runner: Runner,
    config: Config,
    languages: tuple[Language, Language],
    sources: Sequence[str],
    translations: Sequence[str],
    references: Sequence[str] | None,
    resources: Path | None = None,
) -> list[float | None]:
    """Each pair's score by the one metric of `config`. Neighbours with one source are a pool."""
    [name] = config.evaluation.metrics
    metric = config.metrics[name].given(references is not None, name)
    config = config.model_copy(update={"metrics": {name: metric}})
    with passing_workspace(runner, config, resources) as workspace:
        pairs = workspace.plan.locate(paths.OUTPUTS.format(testset="pairs"))
        settings = {"source": languages[0].code, "target": languages[1].code}
        write_table(Path(pairs), pairs_table(sources, translations, references), settings)
        job = scoring(workspace.plan, workspace.plan.file(pairs, is_large=True), name)
        job.outputs = {"output": paths.OUTPUT_SCORES.format(testset="pairs", metric=name)}
        workspace.make(scores := Output(job, "output"))
        return read_table(workspace.path(scores))["score"].to_pylist()
