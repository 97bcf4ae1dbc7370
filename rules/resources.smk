# Downloads and installs. They go first, so that a gated model shows before hours of sampling.

from winnow_mt.workflow.downloads import rejections


rule download:
    input:
        lambda w: rejections(plan, w.testset),
    output:
        directory("resources/testsets/{testset}"),
    log:
        "logs/download/{testset}.log",
    priority: 2
    localrule: True
    params:
        testset=lambda w: settings.all_testsets[w.testset].model_dump_json(),
    shell:
        "{WINNOW} step download --testset {params.testset:q} --output {output:q} 2> {log:q}"


rule environment:
    input:
        lambda w: WORKFLOW / f"envs/{w.name}/uv.lock",
    output:
        "resources/envs/{name}.txt",
    log:
        "logs/environment/{name}.log",
    priority: 1
    localrule: True
    shell:
        "{WINNOW} step environment --name {wildcards.name:q} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"


rule fetch:
    input:
        lambda w: plan.trained(w.role, w.name),
    output:
        "resources/{role,generators|metrics|models}/{name}.json",
    log:
        "logs/fetch/{role}/{name}.log",
    priority: 1
    localrule: True
    threads: workflow.cores  # one at a time: downloads share the network, and their bars the screen
    params:
        source=lambda w: plan.model_source(w.role, w.name),
        stamps=lambda w: plan.model_stamps(w.role, w.name),
    shell:
        "{WINNOW} step fetch --source {params.source:q} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"


rule download_file:
    output:
        "resources/downloads/{key}.txt",
    log:
        "logs/download_file/{key}.log",
    priority: 2
    localrule: True
    params:
        url=lambda w: corpora.url(w.key),
    shell:
        "{WINNOW} step download_file --url {params.url:q} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"


rule download_corpus:
    output:
        "resources/corpora/{corpus}.json",
    log:
        "logs/download_corpus/{corpus}.log",
    localrule: True
    params:
        recipe=lambda w: corpora.recipe_arguments(w.corpus),
        recipes=lambda w: settings.corpora[w.corpus].recipes,
        source=lambda w: settings.corpora[w.corpus].source,
        target=lambda w: settings.corpora[w.corpus].target,
    shell:
        "{WINNOW} step download_corpus --recipe {params.recipe:q} --recipes {params.recipes:q}"
        " --source {params.source} --target {params.target} --cache {WINNOW_CACHE:q}"
        " --output {output:q} 2> {log:q}"
