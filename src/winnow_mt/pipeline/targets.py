"""What a user can ask a run for."""

from collections.abc import Iterator

from winnow_mt.pipeline import evaluation, selection
from winnow_mt.pipeline.corpora import export
from winnow_mt.pipeline.job import Output
from winnow_mt.pipeline.plan import Plan
from winnow_mt.pipeline.published import reproductions
from winnow_mt.pipeline.training import trained_model


def translations(plan: Plan) -> list[Output]:
    return [selection.translation(plan, system, testset) for system, testset in _runs(plan)]


def everything(plan: Plan) -> list[Output]:
    config, outputs = plan.config, translations(plan)
    for name in config.listed_corpora:  # as line-aligned files; training reads the tables
        corpus = config.corpora[config.corpus_of(name)]
        outputs += [export(plan, name, code) for code in (corpus.source, corpus.target)]
    outputs += [trained_model(plan, name) for name in config.wanted_models()]
    for system, testset in _runs(plan):
        if "kaze-table2" in config.published and config.testsets[testset].format == "wmt25":
            outputs.append(selection.submit(plan, system, testset, "jsonl"))
    return [*outputs, *reproductions(plan), evaluation.report(plan)]


def tradeoffs(plan: Plan) -> list[Output]:
    config = plan.config
    return [
        evaluation.tradeoff(plan, system, testset)
        for system, testset in _runs(plan)
        if config.systems[system].metrics and not config.systems[system].draft
        if config.testsets[testset].may_have_references
    ]


def verifications(plan: Plan) -> list[Output]:
    systems = plan.config.systems
    return [
        o for name in systems for o in selection.verifications(plan, name, systems[name].metrics)
    ]


def _runs(plan: Plan) -> Iterator[tuple[str, str]]:
    for testset in plan.config.testsets:
        for system in plan.config.systems_of(testset):
            yield system, testset
