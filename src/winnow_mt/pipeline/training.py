"""The stages that train an NMT model or fine-tune an LLM."""

from pathlib import Path
from typing import Any

from winnow_mt.config.schema import held_out_name
from winnow_mt.core import paths
from winnow_mt.pipeline.corpora import kept_pairs
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage
from winnow_mt.pipeline.resources import environment, fetch
from winnow_mt.pipeline.testsets import segment
from winnow_mt.runtime.demand import ALL_GPUS, Demand
from winnow_mt.train.settings import LlmSettings, Nmt, NmtSettings

TOKENISING = Demand(cores=8, gigabytes=(8, 0.0005), minutes=(20, 0.02))
UNBOUNDED = 10**6  # minutes: as long as the cluster allows


@stage(output=paths.VOCABULARY)
def build_vocabulary(plan: Plan, model: str) -> Job:
    return Job(
        "build_vocabulary",
        inputs={"corpora": _data(plan, model)["corpora"]},
        settings={"size": _entry(plan, model).vocabulary},
        version=1,
        demand=Demand(cores=16, gigabytes=(32, 0), minutes=(120, 0)),
    )


@stage(output=paths.BINARY_DATA)
def binarise(plan: Plan, model: str) -> Job:
    first = plan.config.lineage(model)[-1]  # the embeddings hold its pieces and its tags
    languages = sorted({code for pair in plan.config.directions(first) for code in pair})
    settings = _entry(plan, model).model_dump(include={"held_out", "max_length"})
    return Job(
        "binarise",
        inputs={**_data(plan, model), "vocabulary": build_vocabulary(plan, first)},
        settings={**settings, "languages": languages},
        version=1,
        demand=TOKENISING,
    )


@stage(checkpoint=paths.CHECKPOINT, summary=paths.TRAINING_SUMMARY)
def train_nmt(plan: Plan, model: str) -> Job:
    entry = _entry(plan, model)
    return Job(
        "train_nmt",
        inputs={
            "data": binarise(plan, model),
            "parent": train_nmt(plan, entry.parent) if entry.parent else None,
            "environment": environment(plan, "fairseq"),
        },
        settings={"name": model, "settings": entry.only(NmtSettings), "runs": _runs(plan, model)},
        version=NmtSettings.version,
        demand=_training_demand(plan, model),
        tuning=lambda _: {"device_tokens": entry.device_tokens, "processes": entry.processes or 0},
    )


@stage(output=paths.TRAINED_MODEL)
def convert_nmt(plan: Plan, model: str) -> Job:
    return Job(
        "convert_nmt",
        inputs={
            "checkpoint": train_nmt(plan, model),
            "data": binarise(plan, model),
            "environment": environment(plan, "fairseq"),
        },
        settings={"max_length": _entry(plan, model).max_length},
        version=1,
        demand=Demand(gigabytes=(24, 0)),
    )


@stage(output=paths.EXAMPLES)
def write_examples(plan: Plan, model: str) -> Job:
    return Job(
        "write_examples",
        inputs={**_data(plan, model), "base": fetch(plan, "models", model)},
        settings=_entry(plan, model).model_dump(include={"prompt", "held_out", "max_length"}),
        version=1,
        demand=TOKENISING,
    )


@stage(output=paths.TRAINED_MODEL, summary=paths.TRAINING_SUMMARY)
def finetune(plan: Plan, model: str) -> Job:
    entry = _entry(plan, model)
    return Job(
        "finetune",
        inputs={
            "examples": write_examples(plan, model),
            "base": fetch(plan, "models", model),
            "environment": environment(plan, "trl"),
        },
        settings={"name": model, "settings": entry.only(LlmSettings), "runs": _runs(plan, model)},
        version=LlmSettings.version,
        demand=_training_demand(plan, model),
        tuning=lambda _: {"device_batch": entry.device_batch, "processes": entry.processes or 0},
    )


def trained_model(plan: Plan, model: str) -> Output:
    is_nmt = isinstance(plan.config.models[model], Nmt)
    return convert_nmt(plan, model) if is_nmt else finetune(plan, model)


def training_summary(plan: Plan, model: str) -> Output:
    is_nmt = isinstance(plan.config.models[model], Nmt)
    return (train_nmt(plan, model) if is_nmt else finetune(plan, model)).beside("summary")


def _entry(plan: Plan, model: str) -> Any:
    """A model's settings, which are those of the trainer that its stage is for."""
    return plan.config.models[model]


def _data(plan: Plan, model: str) -> dict[str, list[Output]]:
    config = plan.config
    return {
        "corpora": [kept_pairs(plan, name) for name in config.models[model].data],
        "validation": [segment(plan, held_out_name(entry)) for entry in config.validation(model)],
    }


def _runs(plan: Plan, model: str) -> Path:
    return Path(plan.locate(paths.TRAINING_RUNS.format(model=model)))


def _training_demand(plan: Plan, model: str) -> Demand:
    wanted = plan.config.models[model].processes or ALL_GPUS
    return Demand(
        nodes="small",
        gpus=min(wanted, plan.config.cluster.training_gpus),
        local_gpus=wanted,
        cores=None,
        gigabytes=(160, 0),
        minutes=(UNBOUNDED, 0),
    )
