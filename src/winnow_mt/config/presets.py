"""Laying a user's config over a preset."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from winnow_mt import WORKFLOW
from winnow_mt.config.cluster import Cluster, GpuNodes
from winnow_mt.config.consistency import check_config
from winnow_mt.config.schema import Config
from winnow_mt.core.settings import Section
from winnow_mt.core.yaml import read_yaml
from winnow_mt.corpus.settings import Corpus, Subset
from winnow_mt.errors import WinnowError, suggest
from winnow_mt.evaluate.settings import Evaluation
from winnow_mt.formats.testset import TestSet
from winnow_mt.generate.settings import Generator
from winnow_mt.score.settings import Metric
from winnow_mt.select.settings import Cascade, System
from winnow_mt.train.settings import TRAINERS, Nmt, generator_defaults

S = TypeVar("S", bound=Section)
PRESETS = WORKFLOW / "config/presets"
SECTIONS: dict[str, type[Section]] = {
    "testsets": TestSet,
    "generators": Generator,
    "metrics": Metric,
    "systems": System,
    "corpora": Corpus,
    "subsets": Subset,
    "models": Nmt,
}
# These make work. A user who lists any gets those alone.
REPLACED = ("testsets", "systems")
# A user who sets one of these inherits neither.
ALTERNATIVES = ({"files", "recipe"}, {"threshold", "keep"})


def read_preset(name: str) -> dict[str, Any]:
    known = [path.stem for path in PRESETS.glob("*.yaml")]
    if name.lower() not in known:
        raise WinnowError(f"unknown preset '{name}': {suggest(name, known)}")
    preset = read_yaml(PRESETS / f"{name.lower()}.yaml")
    for testset in preset["testsets"].values():
        for key in {"path", "reference"} & set(testset):
            testset[key] = str(WORKFLOW / testset[key])
    combined: dict[str, Any] = {}
    for part in (*map(read_preset, preset.pop("include", ())), preset):
        combined = overlay(combined, part, replaced=())
    return combined


@cache
def read_published() -> dict[str, Any]:
    return read_yaml(WORKFLOW / "config/published.yaml")


def overlay(
    base: Mapping[str, Any], changes: Mapping[str, Any], replaced: Collection[str] = REPLACED
) -> dict[str, Any]:
    """An entry of `changes` inherits the keys of the entry of `base` that has its name."""
    merged = {**base, **changes}
    for section in SECTIONS:
        old, new = base.get(section, {}), changes.get(section)
        if isinstance(new, Mapping):
            merged[section] = {} if section in replaced else dict(old)
            for name, entry in new.items():
                is_entry = entry is None or isinstance(entry, Mapping)
                merged[section][name] = (
                    _inherit(old.get(name, {}), entry or {}) if is_entry else entry
                )
    _add_drafts(merged.get("systems"), base.get("systems", {}))
    if isinstance(changes.get("evaluation"), Mapping):
        merged["evaluation"] = {**base.get("evaluation", {}), **changes["evaluation"]}
    return merged


def _add_drafts(systems: Any, known: Mapping[str, Any]) -> None:
    """Listing a system that post-edits brings the one that writes its drafts."""
    pending = list(systems.values()) if isinstance(systems, dict) else []
    for entry in pending:
        draft = entry.get("draft") if isinstance(entry, Mapping) else None
        if isinstance(draft, str) and draft in known and draft not in systems:
            systems[draft] = known[draft]
            pending.append(known[draft])


def _inherit(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    # A preset's reference is of its own text and languages only.
    is_other_text = any(
        key in new and new[key] != old.get(key) for key in ("path", "source", "target")
    )
    stale = {"reference"} if is_other_text else set()
    for rivals in ALTERNATIVES:
        stale |= rivals if rivals & set(new) else set()
    return {**{key: value for key, value in old.items() if key not in stale}, **new}


def resolve(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The user's settings over their preset, over the built-in metrics."""
    base = read_yaml(WORKFLOW / "config/metrics.yaml")
    evaluation = settings.get("evaluation")
    has_files = isinstance(evaluation, Mapping) and {"outputs", "scores"} & set(evaluation)
    has_work = has_files or {"systems", "corpora", "models"} & set(settings)
    if preset := settings.get("preset", None if has_work else "demo"):
        base = overlay(base, read_preset(str(preset)))
    if isinstance(settings.get("testsets"), Mapping):
        _forget_testsets(base, settings["testsets"])
    merged = overlay(base, settings)
    if isinstance(given := settings.get("cluster", {}), Mapping):
        cluster = read_yaml(WORKFLOW / "config/cluster.yaml")
        nodes = {
            key: cluster[key] | entry
            for key, entry in _entries(given).items()
            if key in _entries(cluster)
        }
        merged["cluster"] = cluster | dict(given) | nodes
    models = _entries(merged.get("models"))
    if models:
        merged["models"] = {**merged["models"], **{n: _with_ancestors(n, models) for n in models}}
    if isinstance(generators := merged.get("generators", {}), Mapping):
        defaults = read_yaml(WORKFLOW / "config/prompt.yaml")
        merged["generators"] = {**{name: {} for name in models}, **generators}
        for name, entry in _entries(merged["generators"]).items():
            # A model is a generator of its own name, and any other generator may name it.
            trained = str(entry.get("model", name))
            usual = generator_defaults(trained, models[trained]) if trained in models else {}
            folder = {"model": usual["model"]} if usual else {}
            merged["generators"][name] = defaults | usual | entry | folder
    return merged


def _forget_testsets(preset: dict[str, Any], kept: Collection[str]) -> None:
    """A user's own list of test sets replaces the preset's, wherever the preset names one."""
    for system in preset.get("systems", {}).values():
        if "testsets" in system:
            system["testsets"] = [name for name in system["testsets"] if name in kept]
    if metrics := preset.get("evaluation", {}).get("by_testset"):
        preset["evaluation"]["by_testset"] = {
            name: metrics[name] for name in metrics if name in kept
        }


def _entries(section: object) -> dict[str, dict[str, Any]]:
    """A section's entries that are mappings; validation reports the rest."""
    items = section.items() if isinstance(section, Mapping) else ()
    return {name: dict(entry) for name, entry in items if isinstance(entry, Mapping)}


def _with_ancestors(name: str, models: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A model's settings over those of its ancestors."""
    entry = models[name]
    others = {key: value for key, value in models.items() if key != name}
    if str(entry.get("parent")) not in others:
        return entry
    return _with_ancestors(entry["parent"], others) | entry


def load_config(settings: Mapping[str, Any]) -> Config:
    config = validated(Config, resolve(settings))
    keys = ("corpora", "subsets", "models")
    config.mark_listed((key, str(name)) for key in keys for name in settings.get(key, ()))
    evaluation = config.evaluation
    if not (config.systems or evaluation.outputs or evaluation.scores or config.corpora):
        raise WinnowError("the config has no system to run, output to evaluate or corpus")
    check_config(config)
    if unknown := config.published and set(config.published) - set(known := read_published()):
        raise WinnowError(
            f"published: unknown table '{min(unknown)}': {suggest(min(unknown), known)}"
        )
    return config


def metric_name(typed: str, names: Iterable[object] | None) -> str:
    """A metric's name as the config spells it, in whatever case it was typed."""
    known = {str(name).lower(): str(name) for name in names or ()}
    return known.get(typed.strip().lower(), typed.strip())


def validated(section: type[S], settings: Mapping[str, Any], *place: str) -> S:
    try:
        return section.model_validate(settings)
    except ValidationError as error:
        raise WinnowError("\n".join(_describe(e, place) for e in error.errors())) from None


def _describe(problem: ErrorDetails, place: tuple[str, ...]) -> str:
    location = [*place, *(str(key) for key in problem["loc"] if key != "[key]")]
    message = problem["msg"].removeprefix("Value error, ")
    trainer = location.pop(2) if location[:1] == ["models"] and len(location) > 2 else None
    if problem["type"] == "union_tag_not_found":
        message = f"needs a trainer: {' or '.join(TRAINERS)}"
    if problem["type"] == "extra_forbidden":
        section = SECTIONS.get(location[0], Evaluation) if len(location) > 1 else Config
        section = TRAINERS.get(str(trainer), section)
        if location[0] == "systems" and location[2:-1] == ["cascade"]:
            section = Cascade
        if location[0] == "cluster":
            section = Cluster if len(location) == 2 else GpuNodes
        message = f"unknown key: {suggest(location[-1], section.model_fields)}"
    return f"{'.'.join(location)}: {message}" if location else message
