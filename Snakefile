# Winnow: clean, train, sample, score, select, evaluate. docs/config.md says how to configure it.

import json
import re
from pathlib import Path

from snakemake.utils import available_cpu_count, min_version

from winnow_mt import WORKFLOW
from winnow_mt.workflow.corpora import CorpusPlan
from winnow_mt.workflow.evaluation import EvaluationPlan
from winnow_mt.workflow.plan import WINNOW, Plan
from winnow_mt.workflow.published import PublishedPlan
from winnow_mt.workflow.recovery import recover, wait_to_start
from winnow_mt.workflow.scheduling import Scheduler, stop_timers
from winnow_mt.workflow.selection import SelectionPlan
from winnow_mt.workflow.training import TrainingPlan

min_version("9.27")

# Without --cores or --jobs, use the whole machine.
if workflow.resource_settings.cores is None and workflow.resource_settings.nodes is None:
    workflow.resource_settings.cores = workflow.global_resources["_cores"] = available_cpu_count()

is_module = not workflow.modifier.is_main_snakefile()
locate = workflow.modifier.path_modifier.replace_prefix
plan = Plan(config, [] if is_module else workflow.configfiles, locate)
corpora = CorpusPlan(plan)
training = TrainingPlan(plan.config)
evaluation = EvaluationPlan(plan)
selection = SelectionPlan(plan)
published = PublishedPlan(plan.config)
settings = plan.config

defaults = workflow.resource_settings.default_resources
on_cluster = defaults is not None and "scheduled" in defaults.keys()  # set by profiles/slurm
scheduler = Scheduler(settings, workflow.resource_settings.cores or 1, on_cluster)
if scheduler.machine_gpus and "gpus" not in workflow.global_resources:
    workflow.global_resources["gpus"] = scheduler.machine_gpus

if workflow.is_main_process:
    if not is_module:  # which has no onstart
        gate = wait_to_start(Path(".snakemake"))
    recover(Path(".snakemake"), map(locate, ["results/", "resources/", "logs/"]))


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    system=one_of(settings.systems),
    testset=one_of(settings.all_testsets),
    corpus=one_of(settings.corpora),
    generator=one_of(settings.generators),
    nmt=one_of(training.names("fairseq")),
    llm=one_of(training.names("trl")),
    table=one_of(settings.published),
    metric=one_of(settings.metrics),
    round="[a-z-]+",
    shard=r"\d+-of-\d+",


include: "rules/resources.smk"
include: "rules/corpus.smk"
include: "rules/train.smk"
include: "rules/segment.smk"
include: "rules/generate.smk"
include: "rules/score.smk"
include: "rules/select.smk"
include: "rules/evaluate.smk"


rule translations:
    input:
        [path for name in settings.testsets for path in evaluation.translations(name).values()],


rule all:
    default_target: not is_module
    input:
        rules.translations.input,
        corpora.texts(),
        training.folders(),
        published.targets(),
        published.submissions(),
        "results/report.html",


rule tradeoffs:
    input:
        selection.tradeoffs(),


rule verify:
    input:
        plan.verifications(),


onstart:
    gate.close()
    plan.check_inputs(on_cluster)


onsuccess:
    stop_timers()
