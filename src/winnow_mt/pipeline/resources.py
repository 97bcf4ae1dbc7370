"""The stages that get models and environments ready."""

import json
from pathlib import Path

from winnow_mt import WORKFLOW
from winnow_mt.core import paths
from winnow_mt.core.files import file_digest
from winnow_mt.models.hub import folder_stamp, is_folder
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage


@stage(output=paths.SNAPSHOT)
def fetch(plan: Plan, role: str, name: str) -> Job:
    """`role` is the section of the config that names the model."""
    source = getattr(plan.config, role)[name].model_source
    folders = [Path(name) for name in (source.model, source.tokenizer) if name and is_folder(name)]
    stamps = [folder_stamp(folder) for folder in folders if folder.is_dir()]
    # The record pins the model's revision, so only a change of the user's folders reruns this.
    return Job("fetch", settings={"source": source}, version=stamps, is_spoilt=_is_gone)


def _is_gone(record: Path) -> bool:
    snapshot = json.loads(record.read_bytes())
    folders = filter(None, (snapshot[key] for key in ("folder", "tokenizer", "converted")))
    return not all(Path(folder).is_dir() for folder in folders)


@stage(output=paths.ENVIRONMENT)
def environment(plan: Plan, name: str) -> Job:
    return Job(
        "environment",
        settings={"name": name},
        version=file_digest(WORKFLOW / "envs" / name / "uv.lock"),
        is_spoilt=lambda record: not Path(record.read_text()).exists(),
    )


def any_environment(plan: Plan, name: str | None) -> Output | None:
    return environment(plan, name) if name else None
