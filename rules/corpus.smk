rule read_corpus:
    input:
        files=lambda w: plan.watched(corpora.files(w.corpus)),
        downloads=lambda w: corpora.downloads(w.corpus),
    output:
        "results/_corpora/{corpus}/work/raw.parquet",
    log:
        "logs/read_corpus/{corpus}.log",
    resources:
        **scheduler.resources("reading"),
    params:
        files=lambda w: corpora.bitexts(w.corpus),
        stamps=lambda w: corpora.stamps(corpora.files(w.corpus)),
        source=lambda w: settings.corpora[w.corpus].source,
        target=lambda w: settings.corpora[w.corpus].target,
        encoding=lambda w: settings.corpora[w.corpus].encoding,
    shell:
        "{WINNOW} step read_corpus --files {params.files:q} --downloads {input.downloads:q}"
        " --source {params.source} --target {params.target} --encoding {params.encoding:q}"
        " --output {output:q} 2> {log:q}"


rule check_pairs:
    input:
        pairs="results/_corpora/{corpus}/work/raw.parquet",
        lid_download=lambda w: corpora.lid_download(w.corpus),
    output:
        "results/_corpora/{corpus}/work/checked/{shard}.parquet",
    log:
        "logs/check_pairs/{corpus}/{shard}.log",
    threads: scheduler.threads("checking")
    resources:
        **scheduler.resources("checking"),
    params:
        cleaning=lambda w: corpora.cleaning(w.corpus),
        lid_model=lambda w: corpora.lid_model(w.corpus),
        stamps=lambda w: corpora.stamps(corpora.models(w.corpus)),
    shell:
        "{WINNOW} step check_pairs --pairs {input.pairs:q} --shard {wildcards.shard}"
        " --cleaning {params.cleaning:q} --lid-model {params.lid_model:q}"
        " --lid-download {input.lid_download:q} --threads {threads} --output {output:q} 2> {log:q}"


rule compare_pairs:
    input:
        shards=lambda w: corpora.checked(w.corpus),
        testsets=lambda w: corpora.excluded_testsets(w.corpus),
    output:
        "results/_corpora/{corpus}/work/cleaned.parquet",
    log:
        "logs/compare_pairs/{corpus}.log",
    threads: scheduler.threads("comparing")
    resources:
        **scheduler.resources("comparing"),
    params:
        checks=lambda w: json.dumps(settings.corpora[w.corpus].checks),
        exclude=lambda w: corpora.excluded_files(w.corpus),
        stamps=lambda w: corpora.stamps(corpora.excluded_files(w.corpus)),
        encoding=lambda w: settings.corpora[w.corpus].encoding,
    shell:
        "{WINNOW} step compare_pairs --shards {input.shards:q} --testsets {input.testsets:q}"
        " --exclude {params.exclude:q} --encoding {params.encoding:q} --checks {params.checks:q}"
        " --threads {threads} --output {output:q} 2> {log:q}"


rule score_pairs:
    input:
        pairs="results/_corpora/{corpus}/work/cleaned.parquet",
        model=lambda w: plan.metric_model(w.metric),
    output:
        "results/_corpora/{corpus}/work/scores/{shard}/{metric}.parquet",
    log:
        "logs/score_pairs/{corpus}/{shard}/{metric}.log",
    threads: scheduler.threads("scoring pairs")
    resources:
        **scheduler.resources("scoring pairs"),
        batch_tokens=lambda w: settings.metrics[w.metric].batch_tokens or 0,
    params:
        metric=lambda w: plan.metric(w.metric),
    shell:
        "{WINNOW} step --gpus {resources.gpus}"
        " score_pairs --pairs {input.pairs:q} --shard {wildcards.shard}"
        " --name {wildcards.metric:q} --metric {params.metric:q} --model {input.model:q}"
        " --store {WINNOW_STORE:q} --threads {threads} --batch-tokens {resources.batch_tokens}"
        " --output {output:q} 2> {log:q}"


rule filter_pairs:
    input:
        pairs=lambda w: corpora.cleaned(w.name),
        scores=lambda w: corpora.scores(w.name),
    output:
        kept="results/_corpora/{name}/kept.parquet",
        dropped="results/_corpora/{name}/dropped.parquet",
        summary="results/_corpora/{name}/summary.json",
    log:
        "logs/filter_pairs/{name}.log",
    wildcard_constraints:
        name=one_of(settings.corpora),
    resources:
        **scheduler.resources("streaming"),
    params:
        selection=lambda w: corpora.selection(w.name).model_dump_json(),
        dropped=lambda _, output: output.get("dropped", []),
    shell:
        "{WINNOW} step filter_pairs --name {wildcards.name:q} --pairs {input.pairs:q}"
        " --scores {input.scores:q} --selection {params.selection:q} --kept {output.kept:q}"
        " --dropped {params.dropped:q} --summary {output.summary:q} 2> {log:q}"


use rule filter_pairs as draw_subset with:
    output:
        kept="results/_corpora/{name}/kept.parquet",
        summary="results/_corpora/{name}/summary.json",
    wildcard_constraints:
        name=one_of(settings.subsets),


rule export:
    input:
        "results/_corpora/{name}/kept.parquet",
    output:
        "results/_corpora/{name}/clean.{language}",
    log:
        "logs/export/{name}/{language}.log",
    resources:
        **scheduler.resources("streaming"),
    shell:
        "{WINNOW} step export --pairs {input:q} --language {wildcards.language:q}"
        " --output {output:q} 2> {log:q}"
