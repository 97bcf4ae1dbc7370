from winnow_mt.pipeline import selection


rule score:
    """Score a round's candidates by one metric."""
    input:
        jobs.input(selection.score),
    output:
        paths.SCORES,
    log:
        "logs/score/{system}/{testset}/{round}/{shard}/{metric}.log",
    threads: jobs.threads(selection.score)
    resources:
        **jobs.resources(selection.score, "batch_tokens"),
    params:
        **jobs.params(selection.score),
    shell:
        "{WINNOW} step --gpus {resources.gpus} score {params.options:q} --store {WINNOW_STORE:q}"
        " --threads {threads} --batch-tokens {resources.batch_tokens} 2> {log:q}"


rule verify_metric:
    """Check a metric's weights against its authors' code, on some of the user's pairs."""
    input:
        jobs.input(selection.verify),
    output:
        paths.VERIFICATION,
    log:
        "logs/verify/{system}/{testset}/{metric}.log",
    threads: jobs.threads(selection.verify)
    resources:
        **jobs.resources(selection.verify),
    params:
        **jobs.params(selection.verify),
    shell:
        "{WINNOW} step --gpus {resources.gpus} verify {params.options:q}"
        " --store {WINNOW_STORE:q} --threads {threads} 2> {log:q}"
