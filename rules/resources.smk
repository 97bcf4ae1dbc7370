# Downloads and installs. They go first, so that a gated model shows before hours of sampling.
# A change of a rule's command or params would repeat them, and move a model to a newer revision.

import json

from winnow_mt import WORKFLOW
from winnow_mt.pipeline import corpora, generation


def recipe_arguments(wildcards):
    job = jobs.job(corpora.download_corpus, wildcards)
    recipe, skip = job.settings["recipe"], job.settings["skip"]
    return [recipe, "--skip", json.dumps(skip)] if skip else recipe


rule download:
    """Download a test set."""
    input:
        lambda w: this_run.rejections(w.testset),
    output:
        directory(paths.TESTSET_DOWNLOAD),
    log:
        "logs/download/{testset}.log",
    priority: 2
    localrule: True
    params:
        testset=lambda w: settings.all_testsets[w.testset].model_dump_json(),
    shell:
        "{WINNOW} step download --testset {params.testset:q} --output {output:q} 2> {log:q}"


rule environment:
    """Install one of envs/."""
    input:
        lambda w: WORKFLOW / f"envs/{w.name}/uv.lock",
    output:
        paths.ENVIRONMENT,
    log:
        "logs/environment/{name}.log",
    priority: 1
    localrule: True
    shell:
        "{WINNOW} step environment --name {wildcards.name:q} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"


rule fetch:
    """Get a model ready to load, and record its revision."""
    input:
        jobs.input(generation.fetch),
    output:
        paths.SNAPSHOT,
    log:
        "logs/fetch/{role}/{name}.log",
    priority: 1
    localrule: True
    threads: workflow.cores  # one at a time: downloads share the network, and their bars the screen
    params:
        source=lambda w: jobs.job(generation.fetch, w).settings["source"].model_dump_json(),
        stamps=lambda w: jobs.job(generation.fetch, w).version,
    shell:
        "{WINNOW} step fetch --source {params.source:q} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"


rule download_file:
    """Download fastText's language-ID model."""
    output:
        paths.FILE_DOWNLOAD,
    log:
        "logs/download_file/{key}.log",
    priority: 2
    localrule: True
    params:
        url=lambda w: jobs.job(corpora.download_file, w).settings["url"],
    shell:
        "{WINNOW} step download_file --url {params.url:q} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"


rule download_corpus:
    """Download an mtdata recipe's training sets."""
    output:
        paths.RECIPE_LISTING,
    log:
        "logs/download_corpus/{corpus}.log",
    localrule: True
    params:
        recipe=recipe_arguments,
        recipes=lambda w: settings.corpora[w.corpus].recipes,
        source=lambda w: settings.corpora[w.corpus].source,
        target=lambda w: settings.corpora[w.corpus].target,
    shell:
        "{WINNOW} step download_corpus --recipe {params.recipe:q} --recipes {params.recipes:q}"
        " --source {params.source} --target {params.target} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"
