# A round is a table of pools for the score rule: `pool`, then `sentences` and `spliced` if the
# system recombines, each with its `-shortlist` if it has a cascade.


rule shortlist:
    input:
        pool="results/{system}/{testset}/work/{round}/{shard}.parquet",
        scores=lambda w: selection.screening(w, w.round, w.shard),
    output:
        "results/{system}/{testset}/work/{round,[a-z]+}-shortlist/{shard}.parquet",
    log:
        "logs/shortlist/{system}/{testset}/{round}/{shard}.log",
    resources:
        **scheduler.resources("candidates"),
    params:
        share=lambda w: selection.cascade(w.system).share,
        floor=lambda w: selection.cascade(w.system).floor,
    shell:
        "{WINNOW} step shortlist --pool {input.pool:q} --scores {input.scores:q}"
        " --share {params.share} --floor {params.floor} --output {output:q} 2> {log:q}"


rule align:
    input:
        "results/{system}/{testset}/work/pool/{shard}.parquet",
    output:
        "results/{system}/{testset}/work/sentences/{shard}.parquet",
    log:
        "logs/align/{system}/{testset}/{shard}.log",
    resources:
        **scheduler.resources("candidates"),
    shell:
        "{WINNOW} step align --pool {input:q} --output {output:q} 2> {log:q}"


rule splice:
    input:
        pool="results/{system}/{testset}/work/pool/{shard}.parquet",
        sentences="results/{system}/{testset}/work/sentences/{shard}.parquet",
        scores=lambda w: selection.scores(w, "sentences", w.shard),
    output:
        "results/{system}/{testset}/work/spliced/{shard}.parquet",
    log:
        "logs/splice/{system}/{testset}/{shard}.log",
    resources:
        **scheduler.resources("candidates"),
    shell:
        "{WINNOW} step splice --pool {input.pool:q} --sentences {input.sentences:q}"
        " --scores {input.scores:q} --output {output:q} 2> {log:q}"


rule select:
    input:
        pools=lambda w: selection.pools(w, selection.last_round(w.system)),
        scores=selection.last_scores,
    output:
        "results/{system}/{testset}/candidates.parquet",
    log:
        "logs/select/{system}/{testset}.log",
    resources:
        **scheduler.resources("candidates"),
    params:
        weights=lambda w: json.dumps(settings.systems[w.system].metric_weights),
    shell:
        "{WINNOW} step select --pools {input.pools:q} --scores {input.scores:q}"
        " --weights {params.weights:q} --output {output:q} 2> {log:q}"


rule tradeoff:
    input:
        paragraphs="results/_shared/{testset}/paragraphs.parquet",
        pools=lambda w: selection.pools(w, "pool"),
        models=lambda w: [*selection.models(w.system).values()],
        scored="results/{system}/{testset}/candidates.parquet",  # or both would score the same pairs
    output:
        multiext("results/{system}/{testset}/tradeoff", ".json", ".svg", ".md"),
    log:
        "logs/tradeoff/{system}/{testset}.log",
    threads: scheduler.threads("replaying")
    resources:
        **scheduler.resources("replaying"),
    params:
        options=selection.tradeoff_options,
    shell:
        "{WINNOW} step --gpus {resources.gpus}"
        " tradeoff --paragraphs {input.paragraphs:q} --pools {input.pools:q} {params.options:q}"
        " --store {WINNOW_STORE:q} --threads {threads} --output {output[0]:q} 2> {log:q}"
