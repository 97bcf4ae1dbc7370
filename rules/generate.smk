from winnow_mt.pipeline import generation, selection, testsets


rule segment:
    """Read a test set into a table of paragraphs."""
    input:
        jobs.input(testsets.segment),
    output:
        paths.PARAGRAPHS,
    log:
        "logs/segment/{testset}.log",
    localrule: True
    params:
        **jobs.params(testsets.segment),
    shell:
        "{WINNOW} step segment {params.options:q} 2> {log:q}"


rule sample:
    """Translate a shard of paragraphs N times."""
    input:
        jobs.input(generation.sample),
    output:
        paths.SAMPLES,
    log:
        "logs/sample/{testset}/{generator}/{shard}.log",
    threads: jobs.threads(generation.sample)
    resources:
        **jobs.resources(generation.sample, "tensor_parallel", "concurrency"),
    params:
        **jobs.params(generation.sample),
    shell:
        "{WINNOW} step --gpus {resources.gpus} sample {params.options:q}"
        " --store {WINNOW_STORE:q} --threads {threads}"
        " --tensor-parallel {resources.tensor_parallel} --concurrency {resources.concurrency}"
        " 2> {log:q}"


rule edit:
    """Post-edit a shard of a system's translation N times."""
    input:
        jobs.input(selection.edit),
    output:
        paths.EDITS,
    log:
        "logs/edit/{testset}/{system}/{generator}/{shard}.log",
    threads: jobs.threads(selection.edit)
    resources:
        **jobs.resources(selection.edit, "tensor_parallel", "concurrency"),
    params:
        **jobs.params(selection.edit),
    shell:
        "{WINNOW} step --gpus {resources.gpus} sample {params.options:q}"
        " --store {WINNOW_STORE:q} --threads {threads}"
        " --tensor-parallel {resources.tensor_parallel} --concurrency {resources.concurrency}"
        " 2> {log:q}"


rule load:
    """Read the user's own candidates."""
    input:
        jobs.input(generation.load),
    output:
        paths.GIVEN_CANDIDATES,
    log:
        "logs/load/{system}/{testset}.log",
    localrule: True
    params:
        **jobs.params(generation.load),
    shell:
        "{WINNOW} step load {params.options:q} 2> {log:q}"


rule pool:
    """Gather a shard's candidates from all origins, and check each for flaws."""
    input:
        jobs.input(selection.pool),
    output:
        paths.POOL,
    log:
        "logs/pool/{system}/{testset}/{shard}.log",
    threads: jobs.threads(selection.pool)
    resources:
        **jobs.resources(selection.pool),
    params:
        **jobs.params(selection.pool),
    shell:
        "{WINNOW} step pool {params.options:q} --threads {threads} 2> {log:q}"
