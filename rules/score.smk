rule score:
    input:
        pool="results/{system}/{testset}/work/{round}/{shard}.parquet",
        model=lambda w: plan.metric_model(w.metric),
        environment=lambda w: plan.metric_environment(w.metric),
        verified=lambda w: plan.verifications(w.system, w.metric),
    output:
        "results/{system}/{testset}/work/{round}/{shard}/{metric}.parquet",
    log:
        "logs/score/{system}/{testset}/{round}/{shard}/{metric}.log",
    threads: scheduler.threads("scoring")
    resources:
        **scheduler.resources("scoring"),
        batch_tokens=lambda w: settings.metrics[w.metric].batch_tokens or 0,
    params:
        metric=lambda w: plan.metric(w.metric),
        judge="null",
    shell:
        "{WINNOW} step --gpus {resources.gpus}"
        " score --pool {input.pool:q} --name {wildcards.metric:q}"
        " --metric {params.metric:q} --model {input.model:q} --store {WINNOW_STORE:q}"
        " --threads {threads} --batch-tokens {resources.batch_tokens}"
        " --generator {params.judge:q} --environment {input.environment:q}"
        " --output {output:q} 2> {log:q}"


rule verify_metric:
    input:
        pool=lambda w: f"results/{w.system}/{w.testset}/work/pool/{plan.shards(w.testset)[0]}.parquet",
        model=lambda w: plan.metric_model(w.metric),
        environment=lambda w: plan.upstream_environment(w.metric),
    output:
        "results/{system}/{testset}/verified/{metric}.json",
    log:
        "logs/verify/{system}/{testset}/{metric}.log",
    threads: scheduler.threads("scoring")
    resources:
        **scheduler.resources("scoring"),
    params:
        metric=lambda w: plan.metric(w.metric),
    shell:
        "{WINNOW} step --gpus {resources.gpus}"
        " verify --pool {input.pool:q} --name {wildcards.metric:q}"
        " --metric {params.metric:q} --model {input.model:q} --environment {input.environment:q}"
        " --store {WINNOW_STORE:q} --threads {threads} --output {output:q} 2> {log:q}"
