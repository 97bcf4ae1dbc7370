from winnow_mt.pipeline import selection


rule shortlist:
    """Keep the candidates that the cheap metrics make worth the costly ones."""
    input:
        jobs.input(selection.shortlist),
    output:
        paths.SHORTLIST,
    log:
        "logs/shortlist/{system}/{testset}/{round}/{shard}.log",
    wildcard_constraints:
        round="pool|sentences|spliced",
    resources:
        **jobs.resources(selection.shortlist),
    params:
        **jobs.params(selection.shortlist),
    shell:
        "{WINNOW} step shortlist {params.options:q} 2> {log:q}"


rule align:
    """Divide a shard's candidates into a pool for each sentence."""
    input:
        jobs.input(selection.align),
    output:
        paths.SENTENCES,
    log:
        "logs/align/{system}/{testset}/{shard}.log",
    resources:
        **jobs.resources(selection.align),
    params:
        **jobs.params(selection.align),
    shell:
        "{WINNOW} step align {params.options:q} 2> {log:q}"


rule splice:
    """Add the paragraphs that the best sentences make."""
    input:
        jobs.input(selection.splice),
    output:
        paths.SPLICED,
    log:
        "logs/splice/{system}/{testset}/{shard}.log",
    resources:
        **jobs.resources(selection.splice),
    params:
        **jobs.params(selection.splice),
    shell:
        "{WINNOW} step splice {params.options:q} 2> {log:q}"


rule select:
    """Rank all candidates, and mark the winners."""
    input:
        jobs.input(selection.select),
    output:
        paths.CANDIDATES,
    log:
        "logs/select/{system}/{testset}.log",
    resources:
        **jobs.resources(selection.select),
    params:
        **jobs.params(selection.select),
    shell:
        "{WINNOW} step select {params.options:q} 2> {log:q}"
