from functools import partial

from winnow_mt.pipeline import evaluation, published

paper_table = partial(published.reproduce, suffix="md")
paper_figure = partial(published.reproduce, suffix="svg")


rule gather:
    """Put all systems' translations of a test set side by side."""
    input:
        jobs.input(evaluation.gather),
    output:
        paths.OUTPUTS,
    log:
        "logs/gather/{testset}.log",
    resources:
        **jobs.resources(evaluation.gather),
    params:
        **jobs.params(evaluation.gather),
    shell:
        "{WINNOW} step gather {params.options:q} 2> {log:q}"


rule score_outputs:
    """Score those translations by one metric."""
    input:
        jobs.input(evaluation.score_outputs),
    output:
        paths.OUTPUT_SCORES,
    log:
        "logs/score_outputs/{testset}/{metric}.log",
    threads: jobs.threads(evaluation.score_outputs)
    resources:
        **jobs.resources(evaluation.score_outputs, "batch_tokens"),
    params:
        **jobs.params(evaluation.score_outputs),
    shell:
        "{WINNOW} step --gpus {resources.gpus} score {params.options:q} --store {WINNOW_STORE:q}"
        " --threads {threads} --batch-tokens {resources.batch_tokens} 2> {log:q}"


rule evaluate:
    """Compare the systems, with confidence intervals and paired tests."""
    input:
        jobs.input(evaluation.evaluate),
    output:
        multiext(paths.TABLE, ".json", ".tsv", ".md", ".tex"),
    log:
        "logs/evaluate/{testset}.log",
    resources:
        **jobs.resources(evaluation.evaluate),
    params:
        **jobs.params(evaluation.evaluate),
    shell:
        "{WINNOW} step evaluate {params.options:q} 2> {log:q}"


rule analyse:
    """Work out what the report says of one system's pools."""
    input:
        jobs.input(evaluation.analyse),
    output:
        paths.ANALYSIS,
    log:
        "logs/analyse/{system}/{testset}.log",
    resources:
        **jobs.resources(evaluation.analyse),
    params:
        **jobs.params(evaluation.analyse),
    shell:
        "{WINNOW} step analyse {params.options:q} 2> {log:q}"


rule report:
    """Write one HTML page for the whole run."""
    input:
        jobs.input(evaluation.report),
    output:
        multiext(paths.REPORT, ".html", ".txt"),
    log:
        "logs/report.log",
    localrule: True
    params:
        **jobs.params(evaluation.report),
    shell:
        "{WINNOW} step report {params.options:q} 2> {log:q}"


rule tradeoff:
    """Replay a system's pools at each size and with each shortcut."""
    input:
        jobs.input(evaluation.tradeoff),
    output:
        multiext(paths.TRADEOFF, ".json", ".svg", ".md"),
    log:
        "logs/tradeoff/{system}/{testset}.log",
    threads: jobs.threads(evaluation.tradeoff)
    resources:
        **jobs.resources(evaluation.tradeoff),
    params:
        **jobs.params(evaluation.tradeoff),
    shell:
        "{WINNOW} step --gpus {resources.gpus} tradeoff {params.options:q}"
        " --store {WINNOW_STORE:q} --threads {threads} 2> {log:q}"


rule reproduce_table:
    """Set the results beside one of the papers' tables."""
    input:
        jobs.input(paper_table),
    output:
        multiext(paths.PUBLISHED, ".md", ".tex"),
    log:
        "logs/reproduce/{table}.log",
    localrule: True
    params:
        **jobs.params(paper_table),
    shell:
        "{WINNOW} step reproduce {params.options:q} 2> {log:q}"


rule reproduce_figure:
    """Draw one of the papers' figures from the results."""
    input:
        jobs.input(paper_figure),
    output:
        paths.PUBLISHED + ".svg",
    log:
        "logs/reproduce/{table}.log",
    localrule: True
    params:
        **jobs.params(paper_figure),
    shell:
        "{WINNOW} step reproduce {params.options:q} 2> {log:q}"
