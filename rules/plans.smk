# The objects in which rules look up files, settings and resources, and the start and end of a run.

import json
import re
from pathlib import Path

from snakemake.utils import available_cpu_count

from winnow_mt import WORKFLOW
from winnow_mt.workflow.corpora import CorpusPlan
from winnow_mt.workflow.evaluation import EvaluationPlan
from winnow_mt.workflow.plan import WINNOW, Plan, some
from winnow_mt.workflow.published import PublishedPlan
from winnow_mt.workflow.recovery import recover, wait_to_start
from winnow_mt.workflow.scheduling import Scheduler, stop_timers
from winnow_mt.workflow.selection import SelectionPlan
from winnow_mt.workflow.training import TrainingPlan

is_module = not workflow.modifier.is_main_snakefile()
has_default_target = workflow.default_target is not None  # of a workflow that uses this one
locate = workflow.modifier.path_modifier.replace_prefix

plan = Plan(config, [] if is_module else workflow.configfiles, locate)
settings = plan.config
corpora = CorpusPlan(plan)
training = TrainingPlan(settings)
selection = SelectionPlan(plan)
evaluation = EvaluationPlan(plan)
published = PublishedPlan(settings)

WINNOW_CACHE, WINNOW_STORE = settings.cache, settings.store
# Snakemake logs a module's commands with the names of the workflow that uses it.
outermost = workflow.modifier_stack[0].globals
outermost.update(WINNOW=WINNOW, WINNOW_CACHE=WINNOW_CACHE, WINNOW_STORE=WINNOW_STORE)

# Without --cores or --jobs, use the whole machine.
if workflow.resource_settings.cores is None and workflow.resource_settings.nodes is None:
    workflow.resource_settings.cores = workflow.global_resources["_cores"] = available_cpu_count()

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


onstart:
    gate.close()
    plan.check_inputs(on_cluster)


onsuccess:
    stop_timers()
