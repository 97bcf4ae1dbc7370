"""Laying the options of a command, or of a call from Python, over a config.

There are three layers: a preset, the user's config, and options. The first two are resolved just
as the workflow resolves them. The options then name the work, and the result is validated once.
An option that is None leaves its setting as it is.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from winnow_mt.config.consistency import check_config
from winnow_mt.config.presets import metric_name, read_preset, resolve, validated
from winnow_mt.config.schema import Config
from winnow_mt.core.files import default_cache
from winnow_mt.core.settings import Section, listed
from winnow_mt.core.yaml import read_yaml
from winnow_mt.errors import WinnowError, suggest
from winnow_mt.evaluate.settings import Evaluation
from winnow_mt.formats import format_of
from winnow_mt.runtime.gpus import visible_gpus

TESTSET, CORPUS = "input", "corpus"  # the names of what options describe
GPU_PRESET_GIGABYTES = 38  # a 14B model in bfloat16, and room for its samples
Entry = dict[str, Any]


class Layers(Section):
    """The sections that options change, before their entries are validated."""

    testsets: dict[str, Entry] = {}
    generators: dict[str, Entry] = {}
    metrics: dict[str, Entry] = {}
    systems: dict[str, Entry] = {}
    corpora: dict[str, Entry] = {}
    evaluation: Evaluation = Evaluation()

    def metric(self, typed: str) -> str:
        """A metric's name as the config spells it."""
        if (name := metric_name(typed, self.metrics)) not in self.metrics:
            raise WinnowError(f"unknown metric '{name}': {suggest(name, self.metrics)}")
        return name


class Options(Protocol):
    def lay_over(self, layers: Layers) -> Entry:
        """Change generators and metrics in place, and return the sections that make work."""


def read_config(config: Mapping[str, Any] | str | Path | None) -> Entry:
    return read_yaml(Path(config)) if isinstance(config, str | Path) else dict(config or {})


def default_preset(settings: Mapping[str, Any]) -> str | None:
    """The preset for translating, if the user's config has neither one nor a system."""
    if "preset" in settings or "systems" in settings:
        return None
    gpus = visible_gpus()
    preset = "gpu" if gpus and gpus[0].gigabytes >= GPU_PRESET_GIGABYTES else "cpu"
    # The workflow lays such a config over the demo. So does this, if it names its generator.
    named = settings["generators"] if isinstance(settings.get("generators"), Mapping) else {}
    only_in_demo = set(read_preset("demo")["generators"]) - set(read_preset(preset)["generators"])
    return "demo" if only_in_demo & set(named) else preset


def configure(settings: Mapping[str, Any], options: Options) -> Config:
    """The config of the work that `options` ask for. It uses trained models, and trains none."""
    resolved = resolve(settings)
    layers = validated(
        Layers, {key: resolved[key] for key in Layers.model_fields if key in resolved}
    )
    work = options.lay_over(layers)
    for section in (
        "testsets",
        "systems",
        "corpora",
        "subsets",
        "models",
        "evaluation",
        "published",
    ):
        resolved.pop(section, None)
    parts = {"generators": layers.generators, "metrics": layers.metrics}
    config = validated(Config, {"cache": str(default_cache())} | resolved | parts | work)
    config.mark_listed(("corpora", name) for name in config.corpora)
    check_config(config)
    return config


def _given(**values: object) -> Entry:
    return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class SystemOptions:
    """The config's first system, with those that write its drafts, on one test set."""

    testset: Entry
    samples: int | None = None
    weights: Mapping[str, float | str] | None = None  # and so the metrics
    candidates: Sequence[Path] = ()  # they replace the generators, unless `samples` is given
    draft: Path | None = None
    cascade: bool | None = None
    recombine: bool | None = None

    def lay_over(self, layers: Layers) -> Entry:
        if not layers.systems:
            raise WinnowError("the config has no system: name a preset, or list one under systems")
        name, system = next(iter(layers.systems.items()))
        system |= {"testsets": None, "candidates": {}} | _given(recombine=self.recombine)
        systems = {name: system}
        if self.candidates:
            system["candidates"] = {TESTSET: list(map(str, self.candidates))}
            if self.samples is None:
                system |= {"generators": [], "draft": None}
        if self.draft:
            system["draft"] = f"{name}-draft"
            systems[system["draft"]] = {"candidates": {TESTSET: [str(self.draft)]}}
        last = system
        while (earlier := str(last.get("draft"))) in layers.systems and earlier not in systems:
            last = systems[earlier] = layers.systems[earlier] | {"testsets": None}

        names = system.get("generators")  # validation reports any other shape
        generators = list(map(str, names)) if isinstance(names, list | tuple) else []
        for generator in set(generators) & set(layers.generators):
            greedy = True if self.samples == 0 else None
            layers.generators[generator] |= _given(samples=self.samples, greedy=greedy)
        has_rivals = self.candidates or system.get("draft") or len(generators) != 1
        if self.weights is not None:
            weights = {layers.metric(typed): weight for typed, weight in self.weights.items()}
            system |= {"metrics": list(weights), "weights": weights}
        elif self.samples == 0 and not has_rivals:  # there is nothing to choose
            system |= {"metrics": [], "weights": {}}

        cascade = system.get("cascade")
        if isinstance(cascade, dict) and cascade.get("screen") not in listed(system.get("metrics")):
            system["cascade"] = cascade | {"screen": None}
        if self.cascade is not None:
            system["cascade"] = self.cascade and (system.get("cascade") or True)
        return {"testsets": {TESTSET: self.testset}, "systems": systems}


@dataclass(frozen=True)
class MetricOptions:
    """One metric, and no work."""

    metric: str
    model: str | None = None
    truncate: bool = False

    def lay_over(self, layers: Layers) -> Entry:
        name = layers.metric(self.metric)
        if self.model:
            layers.metrics[name] |= {"model": self.model, "revision": None}
        if self.truncate:
            layers.metrics[name]["overflow"] = "truncate"
        return {"evaluation": {"metrics": [name]}}


@dataclass(frozen=True)
class EvaluationOptions:
    """Finished translations of one test set, by their systems' names."""

    testset: Entry
    outputs: Mapping[str, str]
    metrics: Sequence[str] | None = None
    tokenize: str | None = None
    baseline: str | None = None

    def lay_over(self, layers: Layers) -> Entry:
        name, usual = self.testset.get("name") or TESTSET, layers.evaluation
        metrics = usual.by_testset.get(name, usual.metrics)
        if self.tokenize:
            layers.metrics["bleu"]["tokenize"] = {self.testset["target"]: self.tokenize}
        # What the config says of other test sets and systems does not apply.
        evaluation = usual.model_dump(exclude={"by_testset", "scores"}) | {
            "metrics": metrics if self.metrics is None else list(map(layers.metric, self.metrics)),
            "outputs": {name: self.outputs},
            "selected_by": {s: m for s, m in usual.selected_by.items() if s in self.outputs},
            "baseline": self.baseline
            or (usual.baseline if usual.baseline in self.outputs else None),
        }
        return {"testsets": {name: self.testset}, "evaluation": evaluation}


@dataclass(frozen=True)
class CorpusOptions:
    """One corpus, with the other settings of the config's corpus `like`."""

    source: str
    target: str
    like: str | None = None
    files: Sequence[Entry] = ()
    recipe: str | None = None
    skip: Sequence[str] = ()
    metric: str | None = None
    threshold: float | None = None
    keep: float | None = None
    exclude: Sequence[Path] = ()
    lid_model: Path | None = None
    encoding: str | None = None

    def lay_over(self, layers: Layers) -> Entry:
        corpus = layers.corpora[str(self.like)] if self.like else {}
        if self.threshold is not None or self.keep is not None:
            corpus |= {"threshold": self.threshold, "keep": self.keep}
        # The sets that the config skips are those of its own recipe.
        skipped = listed(corpus.get("skip")) if corpus.get("recipe") == self.recipe else []
        excluded = listed(corpus.get("exclude"))
        named = {
            name: layers.testsets[name] for name in map(str, excluded) if name in layers.testsets
        }
        for path in self.exclude:
            location = os.path.abspath(path)
            excluded = [*excluded, {"path": location} if format_of(path) else location]
        corpus |= {"source": self.source, "target": self.target, "files": self.files}
        corpus |= {"recipe": self.recipe, "skip": [*skipped, *self.skip], "exclude": excluded}
        corpus |= _given(
            metric=self.metric and layers.metric(self.metric),
            lid_model=self.lid_model and str(self.lid_model),
            encoding=self.encoding,
        )
        return {"corpora": {CORPUS: corpus}, "testsets": named}
