rule select:
    input:
        pools=expand("results/{{system}}/{{testset}}/work/pool/{shard}.parquet", shard=plan.shards),
        scores=lambda w: expand(
            "results/{system}/{testset}/work/pool/{shard}/{metric}.parquet",
            shard=plan.shards,
            metric=settings.systems[w.system].metrics,
            **w,
        ),
    output:
        "results/{system}/{testset}/candidates.parquet",
    log:
        "logs/select/{system}/{testset}.log",
    params:
        weights=lambda w: json.dumps(settings.systems[w.system].metric_weights),
    shell:
        "{WINNOW} step select --pools {input.pools:q} --scores {input.scores:q}"
        " --weights {params.weights:q} --output {output:q} 2> {log:q}"
