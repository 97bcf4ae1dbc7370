# The objects in which rules look up files, settings and resources, and the start of a run.

import json
import re
from contextlib import contextmanager
from pathlib import Path

from winnow_mt import WORKFLOW
from winnow_mt.workflow.corpora import CorpusPlan
from winnow_mt.workflow.downloads import forget_bad_downloads, reject_bad_testsets
from winnow_mt.workflow.evaluation import EvaluationPlan
from winnow_mt.workflow.internals import Snakemake
from winnow_mt.workflow.plan import WINNOW, Plan, some
from winnow_mt.workflow.published import PublishedPlan
from winnow_mt.workflow.recovery import Presence
from winnow_mt.workflow.scheduling import Scheduler
from winnow_mt.workflow.selection import SelectionPlan
from winnow_mt.workflow.training import TrainingPlan

host = Snakemake(workflow)
plan = Plan(config, host.configfiles, host.locate, host.default_resources)
settings = plan.config
corpora = CorpusPlan(plan)
training = TrainingPlan(settings)
selection = SelectionPlan(plan)
evaluation = EvaluationPlan(plan)
published = PublishedPlan(settings)

WINNOW_CACHE, WINNOW_STORE = settings.cache, settings.store
host.export(WINNOW=WINNOW, WINNOW_CACHE=WINNOW_CACHE, WINNOW_STORE=WINNOW_STORE)

scheduler = Scheduler(settings, host.cores(), host.on_cluster, host.default_resources)
host.offer_gpus(scheduler.machine_gpus)

presence = Presence(Path(".snakemake"), [*map(host.locate, ["results/", "resources/", "logs/"])])


@contextmanager
def recovered():
    with presence.running(holds_gate=not host.is_module):
        forget_bad_downloads(plan, corpora)
        reject_bad_testsets(plan)
        yield


host.around_execution(recovered)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


onstart:  # which a module does not run
    presence.open_gate()
    plan.check_inputs(host.executor)
