# Winnow: segment, sample, score, select, assemble. docs/config.md says how to configure it.

import json
import re

from snakemake.utils import available_cpu_count, min_version

from winnow_mt import WORKFLOW
from winnow_mt.workflow import WINNOW, Plan

min_version("9.27")

# Without --cores or --jobs, use the whole machine.
if workflow.resource_settings.cores is None and workflow.resource_settings.nodes is None:
    workflow.resource_settings.cores = workflow.global_resources["_cores"] = available_cpu_count()

plan = Plan(config)
settings = plan.config


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    system=one_of(settings.systems),
    testset=one_of(settings.testsets),
    generator=one_of(settings.generators),
    metric=one_of(settings.metrics),
    shard=one_of(plan.shards),


include: "rules/resources.smk"
include: "rules/segment.smk"
include: "rules/generate.smk"
include: "rules/score.smk"
include: "rules/select.smk"


rule all:
    default_target: True
    input:
        plan.translations(),


rule verify:
    input:
        plan.verifications(),


onstart:
    plan.check_inputs()
