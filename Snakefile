# Winnow: clean, train, sample, score, select, evaluate. docs/config.md says how to configure it.
# A rule names its outputs and its command. Its inputs and settings are those of its stage, a
# function of the same name in winnow_mt.pipeline.

import re

from snakemake.utils import min_version

from winnow_mt.core import paths
from winnow_mt.pipeline import targets
from winnow_mt.workflow.internals import Snakemake
from winnow_mt.workflow.jobs import WINNOW
from winnow_mt.workflow.start import Run

min_version("9.27")

host = Snakemake(workflow)
this_run = Run(config, host)
plan, jobs, settings = this_run.plan, this_run.jobs, this_run.plan.config

WINNOW_CACHE, WINNOW_STORE = settings.cache, settings.store
host.export(WINNOW=WINNOW, WINNOW_CACHE=WINNOW_CACHE, WINNOW_STORE=WINNOW_STORE)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    system=one_of(settings.systems),
    testset=one_of(settings.all_testsets),
    corpus=one_of([*settings.corpora, *settings.subsets]),
    generator=one_of(settings.generators),
    metric=one_of(settings.metrics),
    table=one_of(settings.published),
    role="generators|metrics|models",
    round="(?:pool|sentences|spliced)(?:-shortlist)?",
    shard=r"\d+-of-\d+",


onstart:  # which a module does not run
    this_run.begin()


include: "rules/resources.smk"
include: "rules/corpus.smk"
include: "rules/train.smk"
include: "rules/generate.smk"
include: "rules/score.smk"
include: "rules/select.smk"
include: "rules/translate.smk"
include: "rules/evaluate.smk"


rule all:
    default_target: not host.has_default_target
    input:
        jobs.paths(targets.everything(plan)),


rule translations:
    input:
        jobs.paths(targets.translations(plan)),


rule tradeoffs:
    input:
        lambda _: jobs.some(targets.tradeoffs(plan), "it needs metrics, references and no draft"),


rule verify:
    input:
        lambda _: jobs.some(
            targets.verifications(plan), "no system uses Kiwi, COMET, MetricX or ReMedy"
        ),
