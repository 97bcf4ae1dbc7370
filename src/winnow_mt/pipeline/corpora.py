"""The stages that clean and filter a corpus: read, check, compare, score, filter, export."""

import json
from pathlib import Path

from winnow_mt.core import paths
from winnow_mt.core.files import digest
from winnow_mt.core.shards import shard_names
from winnow_mt.corpus.settings import Cleaning, Selection
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage
from winnow_mt.pipeline.resources import fetch
from winnow_mt.pipeline.testsets import segment
from winnow_mt.runtime.demand import Demand
from winnow_mt.runtime.integrity import find_fasttext_fault, is_web_page
from winnow_mt.runtime.transfer import is_url
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.settings import Metric

PAIR_CHECKS = {"length", "identical", "ratio", "language"}
STREAMING = Demand(gigabytes=(4, 0.0005), minutes=(15, 0.01))


@stage(output=paths.RECIPE_LISTING)
def download_corpus(plan: Plan, corpus: str) -> Job:
    entry = plan.config.corpora[corpus]
    settings = entry.model_dump(include={"recipe", "recipes", "source", "target"})
    settings["skip"] = sorted(set(entry.skip))
    return Job("download_corpus", settings=settings, version=1, is_spoilt=_lists_bad_set)


def _lists_bad_set(listing: Path) -> bool:
    bitexts = json.loads(listing.read_bytes())
    files = [Path(path) for bitext in bitexts for path in bitext["paths"]]
    # mtdata flags the files that it downloaded. One out of an archive may well begin with markup.
    downloaded = (file for file in files if file.with_name(f"{file.name}._valid").exists())
    return not all(map(Path.is_file, files)) or any(map(is_web_page, downloaded))


@stage(output=paths.FILE_DOWNLOAD)
def download_file(plan: Plan, key: str) -> Job:
    """`key` is the digest of a language-ID model's URL."""
    urls = (corpus.lid_model for corpus in plan.config.corpora.values())
    settings = {"url": next(url for url in urls if digest(url) == key)}
    return Job("download_file", settings=settings, version=1, is_spoilt=_names_bad_model)


def _names_bad_model(record: Path) -> bool:
    model = Path(record.read_text())
    return not model.is_file() or find_fasttext_fault(model) is not None


@stage(output=paths.RAW_PAIRS)
def read_corpus(plan: Plan, corpus: str) -> Job:
    entry = plan.config.corpora[corpus]
    return Job(
        "read_corpus",
        inputs={"downloads": download_corpus(plan, corpus) if entry.recipe else None},
        settings={key: getattr(entry, key) for key in ("files", "source", "target", "encoding")},
        needs=[plan.file(path, is_large=True) for bitext in entry.files for path in bitext.paths],
        version=1,
        demand=Demand(minutes=(240, 0)),  # a recipe's files are not the job's input
    )


@stage(output=paths.CHECKED_PAIRS)
def check_pairs(plan: Plan, corpus: str, shard: str) -> Job:
    entry = plan.config.corpora[corpus]
    inputs: dict[str, object] = {"pairs": read_corpus(plan, corpus)}
    for model in entry.lid_models:
        if is_url(model):
            inputs["lid_download"] = download_file(plan, digest(model))
        else:
            inputs["lid_model"] = plan.file(model, is_large=True)
    checks = sorted(PAIR_CHECKS.intersection(entry.checks))
    cleaning = entry.only(Cleaning).model_copy(update={"checks": checks})
    return Job(
        "check_pairs",
        inputs=inputs,
        settings={"cleaning": cleaning, "shard": shard},
        needs=[plan.file(entry.kytea_model, is_large=True)] if entry.kytea_model else [],
        version=1,
        demand=Demand(cores=16, gigabytes=(16, 0), minutes=(30, 0.02), local_shares=entry.shards),
    )


@stage(output=paths.CLEANED_PAIRS)
def compare_pairs(plan: Plan, corpus: str) -> Job:
    config, entry = plan.config, plan.config.corpora[corpus]
    texts = [e for e in entry.exclude if isinstance(e, str) and e not in config.testsets]
    return Job(
        "compare_pairs",
        inputs={
            "shards": [check_pairs(plan, corpus, shard) for shard in shard_names(entry.shards)],
            "testsets": [segment(plan, name) for name in config.excluded_testsets(corpus)],
            "exclude": [plan.file(path, is_large=True) for path in texts],
        },
        settings={"checks": entry.checks, "encoding": entry.encoding},
        version=1,
        demand=Demand(cores=4, minutes=(15, 0.01)),
    )


@stage(output=paths.PAIR_SCORES)
def score_pairs(plan: Plan, corpus: str, shard: str, metric: str) -> Job:
    entry = plan.config.metrics[metric]
    kind, shards = METRICS[entry.kind], plan.config.corpora[corpus].shards
    (gigabytes, _), (minutes, rate) = kind.demand.gigabytes, kind.demand.minutes
    rate /= 10 * shards  # a megabyte of pools holds ten times the text
    return Job(
        "score_pairs",
        inputs={"pairs": compare_pairs(plan, corpus), "model": fetch(plan, "metrics", metric)},
        settings={"name": metric, "metric": entry.only(Metric, ["batch_tokens"]), "shard": shard},
        version=(1, kind.version),
        demand=kind.demand._replace(gigabytes=(gigabytes, 0), minutes=(minutes, rate)),
        tuning=lambda gpus: {"batch_tokens": entry.batch_tokens or 0},
    )


@stage(kept=paths.KEPT_PAIRS, dropped=paths.DROPPED_PAIRS, summary=paths.CORPUS_SUMMARY)
def filter_pairs(plan: Plan, corpus: str) -> Job:
    return _filtering(plan, corpus, plan.config.corpora[corpus].selection)


@stage(kept=paths.KEPT_PAIRS, summary=paths.CORPUS_SUMMARY)
def draw_subset(plan: Plan, corpus: str) -> Job:
    return _filtering(plan, corpus, plan.config.subsets[corpus].only(Selection))


def _filtering(plan: Plan, name: str, selection: Selection) -> Job:
    corpus = plan.config.corpus_of(name)
    entry = plan.config.corpora[corpus]
    shards = shard_names(entry.shards) if selection.needs_scores else []
    return Job(
        "filter_pairs",
        inputs={
            "pairs": compare_pairs(plan, corpus),
            "scores": [score_pairs(plan, corpus, shard, str(entry.metric)) for shard in shards],
        },
        settings={"name": name, "selection": selection},
        version=1,
        demand=STREAMING,
    )


def kept_pairs(plan: Plan, name: str) -> Output:
    """The kept pairs of a corpus or a subset."""
    return draw_subset(plan, name) if name in plan.config.subsets else filter_pairs(plan, name)


@stage(output=paths.CORPUS_TEXT)
def export(plan: Plan, corpus: str, language: str) -> Job:
    inputs = {"pairs": kept_pairs(plan, corpus)}
    return Job("export", inputs, settings={"language": language}, version=1, demand=STREAMING)
