"""The rules that span a config's sections."""

from collections.abc import Collection, Iterable
from pathlib import Path

from winnow_mt.config.schema import GREEDY, Config
from winnow_mt.errors import WinnowError, suggest
from winnow_mt.generate.engines import ENGINES
from winnow_mt.score.kinds import NeuralMetric
from winnow_mt.score.metrics import METRICS
from winnow_mt.select.settings import MAX_POOL
from winnow_mt.text.languages import language
from winnow_mt.train.settings import SHAPE, Nmt


def _require(place: str, what: str, used: Iterable[str | None], known: Collection[str]) -> None:
    if unknown := [name for name in used if name is not None and name not in known]:
        raise WinnowError(f"{place}: unknown {what} '{unknown[0]}': {suggest(unknown[0], known)}")


def check_config(config: Config) -> None:
    if config.systems and not config.testsets:
        raise WinnowError("testsets: the systems need at least one")
    for name, metric in config.metrics.items():
        _require(f"metrics.{name}", "generator", [metric.generator], config.generators)
    _check_corpora(config)
    _check_models(config)
    _check_systems(config)
    for name in config.wanted_models():  # a preset's other models need not fit the user's changes
        _check_training(config, name)
    _check_evaluation(config)


def _check_corpora(config: Config) -> None:
    for name, corpus in config.corpora.items():
        _require(f"corpora.{name}", "metric", [corpus.metric], config.metrics)
        metric = config.metrics.get(corpus.metric or "")
        if metric and (not isinstance(METRICS[metric.kind], NeuralMetric) or metric.reference):
            raise WinnowError(
                f"corpora.{name}: '{corpus.metric}' cannot score a pair by itself; "
                "kiwi, MetricX, ReMedy and similarity can"
            )
    for name, subset in config.subsets.items():
        _require(f"subsets.{name}", "corpus", [subset.corpus], config.corpora)
        if name in config.corpora:
            raise WinnowError(f"subsets.{name}: that is the name of a corpus too")
        if subset.needs_scores and not config.corpora[subset.corpus].metric:
            raise WinnowError(f"subsets.{name}: its corpus has no metric to choose by")


def _check_models(config: Config) -> None:
    nmt = _nmt_models(config)
    for name, model in config.models.items():
        _require(f"models.{name}", "corpus", model.data, [*config.corpora, *config.subsets])
        _require(f"models.{name}", "fairseq model", [getattr(model, "parent", None)], nmt)


def _check_training(config: Config, name: str) -> None:
    model, nmt = config.models[name], _nmt_models(config)
    place, first = f"models.{name}", config.lineage(name)[-1]
    known = config.directions(first)
    for testset in model.validation:
        if not testset.may_have_references:
            raise WinnowError(f"{place}: the validation set {testset.path} needs a reference")
        if (testset.source, testset.target) not in known + config.directions(name):
            raise WinnowError(f"{place}: it has no {testset.source}-{testset.target} to validate")
    if name in nmt and nmt[first].parent:
        raise WinnowError(f"{place}: its parents form a circle")
    if changed := [k for k in SHAPE if name in nmt and getattr(model, k) != getattr(nmt[first], k)]:
        raise WinnowError(f"{place}: {changed[0]} must be that of {first}, which it continues")
    codes = {code for direction in config.directions(name) for code in direction}
    if new := codes.difference(*known):
        raise WinnowError(f"{place}: {first}, which it continues, has no tag for {min(new)}")


def _nmt_models(config: Config) -> dict[str, Nmt]:
    return {name: model for name, model in config.models.items() if isinstance(model, Nmt)}


def _check_systems(config: Config) -> None:
    for name, system in config.systems.items():
        place, testsets = f"systems.{name}", [*system.candidates, *(system.testsets or ())]
        _require(place, "generator", system.generators, config.generators)
        _require(place, "metric", system.metrics, config.metrics)
        _require(place, "test set", testsets, config.testsets)
        _require(place, "system", [system.draft], config.systems)
        for generator in system.generators if system.draft else ():
            if not ENGINES[engine := config.generators[generator].engine].can_edit:
                raise WinnowError(
                    f"{place}: the {engine} engine has no prompt, and cannot post-edit"
                )
    for name in config.systems:
        if config.systems[[name, *config.drafts_of(name)][-1]].draft:
            raise WinnowError(f"systems.{name}: its drafts form a circle")
    for name, system in config.systems.items():
        translated = config.testsets_of(name)
        # A system skips a direction that it lacks, unless that would leave the test set untouched.
        orphans = (t for t in config.testsets if not config.systems_of(t))
        is_general = system.generators and system.testsets is None and not system.draft
        for testset in [*translated, *(orphans if is_general else ())]:
            _check_run(config, name, testset)


def _check_run(config: Config, name: str, testset_name: str) -> None:
    system, testset = config.systems[name], config.testsets[testset_name]
    if system.generators and not config.generators_of(name, testset_name):
        first = system.generators[0]
        pairs = ", ".join(map("-".join, config.pairs_of(first) or ()))
        raise WinnowError(
            f"{config.model_of(first) or config.generators[first].model} cannot translate "
            f"{language(testset.source).name} into {language(testset.target).name}; it has {pairs}"
        )
    if system.draft and testset_name not in config.testsets_of(system.draft):
        raise WinnowError(f"systems.{name}: {system.draft} writes no draft of '{testset_name}'")
    size = config.pool_size(name, testset_name) - (system.draft is not None)
    if size == 0:
        raise WinnowError(f"systems.{name}: no candidates for the test set '{testset_name}'")
    if size > MAX_POOL:
        raise WinnowError(f"systems.{name}: {size} candidates are over the limit of {MAX_POOL}")
    if size > 1 and not system.metrics:
        raise WinnowError(f"systems.{name}: needs metrics to choose among {size} candidates")
    for metric in system.metrics:
        if not METRICS[config.metrics[metric].kind].selects:
            raise WinnowError(f"systems.{name}: the metric '{metric}' is for evaluation only")
        if config.metrics[metric].reference and not testset.may_have_references:
            raise WinnowError(f"the metric '{metric}' needs references; {testset.path} has none")


def _check_evaluation(config: Config) -> None:
    evaluation, systems = config.evaluation, config.systems
    declared = [metric for metrics in evaluation.selected_by.values() for metric in metrics]
    declared += [metric for metrics in evaluation.by_testset.values() for metric in metrics]
    _require("evaluation", "test set", evaluation.by_testset, config.testsets)
    _require("evaluation", "metric", evaluation.metrics + declared, config.metrics)
    _require("evaluation", "test set", [*evaluation.outputs, *evaluation.scores], config.testsets)
    outputs = [name for files in evaluation.outputs.values() for name in files]
    if clashes := set(outputs) & set(systems):
        raise WinnowError(f"evaluation.outputs: '{min(clashes)}' is the name of a system too")
    imported = [Path(file).stem for files in evaluation.scores.values() for file in files]
    known = [*systems, *(name + GREEDY for name in systems), *outputs, *imported]
    _require("evaluation", "system", [evaluation.baseline or None, *evaluation.selected_by], known)
