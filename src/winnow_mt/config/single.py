"""The config of one system on one text, as `winnow translate` and the Python interface need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from winnow_mt.config.presets import load_config, metric_name, resolve
from winnow_mt.config.whole import Config
from winnow_mt.errors import WinnowError
from winnow_mt.files import default_cache
from winnow_mt.gpus import visible_gpus

NAME = "input"  # of the one test set
GPU_PRESET_GIGABYTES = 38  # a 14B model in bfloat16, and room for its samples


def default_preset() -> str:
    gpus = visible_gpus()
    return "gpu" if gpus and gpus[0].gigabytes >= GPU_PRESET_GIGABYTES else "cpu"


def load_without_training(settings: Mapping[str, Any]) -> Config:
    """Of resolved settings. Models that the workflow has trained are used, and none is trained."""
    nothing: dict[str, Any] = {"corpora": {}, "subsets": {}, "models": {}, "published": []}
    return load_config({"cache": str(default_cache()), **settings, "preset": None, **nothing})


@dataclass(frozen=True)
class Changes:
    """To a config's first system. None leaves a setting as it is."""

    samples: int | None = None
    weights: Sequence[tuple[str, float | str]] | None = None  # and so the metrics
    candidates: Sequence[Path] = ()
    draft: Path | None = None
    cascade: bool | None = None
    recombine: bool | None = None


def single_system(settings: Mapping[str, Any], testset: dict[str, Any], changes: Changes) -> Config:
    """The first system of `settings`, with those that write its drafts, on one test set."""
    resolved = resolve(settings)
    try:
        systems = _systems(resolved, changes)
        system = next(iter(systems.values()))
        for generator in system.get("generators", []) if changes.samples is not None else []:
            if generator in resolved["generators"]:
                greedy = {} if changes.samples else {"greedy": True}
                resolved["generators"][generator] |= {"samples": changes.samples, **greedy}
    except (AttributeError, KeyError, StopIteration, TypeError):
        raise WinnowError(
            "the config's systems and generators must map names to settings"
        ) from None

    has_rivals = changes.candidates or system.get("draft") or len(system.get("generators", [])) != 1
    if changes.weights is not None:
        weights = [
            (metric_name(name, resolved["metrics"]), weight) for name, weight in changes.weights
        ]
        system |= {"metrics": [name for name, _ in weights], "weights": dict(weights)}
    elif changes.samples == 0 and not has_rivals:
        system |= {"metrics": [], "weights": {}}
    cascade = system.get("cascade")
    if isinstance(cascade, Mapping) and cascade.get("screen") not in system.get("metrics", ()):
        system["cascade"] = {**cascade, "screen": None}
    if changes.cascade is not None:
        system["cascade"] = changes.cascade and (system.get("cascade") or True)
    if changes.recombine is not None or changes.candidates:  # a user's lines stay whole by default
        system["recombine"] = bool(changes.recombine)
    own = {"testsets": {NAME: testset}, "systems": systems, "evaluation": {}}
    return load_without_training(resolved | own)


def _systems(resolved: dict[str, Any], changes: Changes) -> dict[str, Any]:
    name, system = next(iter(resolved["systems"].items()))
    candidates = {NAME: [str(file) for file in changes.candidates]} if changes.candidates else {}
    systems = {name: {**system, "testsets": None, "candidates": candidates}}
    if candidates and changes.samples is None:
        systems[name]["generators"] = []
    last = systems[name]
    if changes.draft:
        last["draft"] = f"{name}-draft"
        last = systems[f"{name}-draft"] = {"candidates": {NAME: [str(changes.draft)]}}
    while (earlier := last.get("draft")) in resolved["systems"] and earlier not in systems:
        last = systems[earlier] = {**resolved["systems"][earlier], "testsets": None}
    return systems
