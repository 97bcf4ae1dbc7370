rule sample:
    input:
        paragraphs="results/_shared/{testset}/paragraphs.parquet",
        model=lambda w: plan.generator_model(w.generator),
        environment=lambda w: plan.generator_environment(w.generator, scheduler.has_gpus),
        drafts=[],
    output:
        "results/_shared/{testset}/samples/{generator}/{shard}.parquet",
    log:
        "logs/sample/{testset}/{generator}/{shard}.log",
    threads: scheduler.threads("sampling")
    resources:
        **scheduler.resources("sampling"),
        tensor_parallel=scheduler.tensor_parallel,
        concurrency=lambda w: settings.generators[w.generator].concurrency,
    params:
        generator=lambda w: plan.generator(w.generator),
    shell:
        "{WINNOW} step --gpus {resources.gpus}"
        " sample --paragraphs {input.paragraphs:q} --shard {wildcards.shard}"
        " --name {wildcards.generator:q} --generator {params.generator:q} --model {input.model:q}"
        " --environment {input.environment:q} --store {WINNOW_STORE:q} --threads {threads}"
        " --tensor-parallel {resources.tensor_parallel} --concurrency {resources.concurrency}"
        " --drafts {input.drafts:q} --output {output:q} 2> {log:q}"


use rule sample as edit with:
    input:
        paragraphs="results/_shared/{testset}/paragraphs.parquet",
        model=lambda w: plan.generator_model(w.generator),
        environment=lambda w: plan.generator_environment(w.generator, scheduler.has_gpus),
        drafts="results/{system}/{testset}/candidates.parquet",
    output:
        "results/_shared/{testset}/edits/{system}/{generator}/{shard}.parquet",
    log:
        "logs/edit/{testset}/{system}/{generator}/{shard}.log",
    params:
        generator=lambda w: plan.generator(w.generator, is_editing=True),


rule load:
    input:
        lambda w: plan.watched(plan.inputs(w.system, w.testset)),
    output:
        "results/{system}/{testset}/work/files.parquet",
    log:
        "logs/load/{system}/{testset}.log",
    localrule: True
    params:
        testset=lambda w: plan.testset(w.testset).model_dump_json(),
        files=lambda w: plan.candidate_files(w.system, w.testset),
        stamps=lambda w: plan.stamps(plan.inputs(w.system, w.testset)),
    shell:
        "{WINNOW} step load --testset {params.testset:q} --files {params.files:q}"
        " --output {output:q} 2> {log:q}"


rule pool:
    input:
        paragraphs="results/_shared/{testset}/paragraphs.parquet",
        hypotheses=lambda w: plan.hypotheses(w.system, w.testset, w.shard),
        drafts=lambda w: plan.drafts(w.system, w.testset),
    output:
        "results/{system}/{testset}/work/pool/{shard}.parquet",
    log:
        "logs/pool/{system}/{testset}/{shard}.log",
    threads: scheduler.threads("pooling")
    resources:
        **scheduler.resources("pooling"),
    params:
        checks=lambda w: json.dumps(settings.systems[w.system].checks),
        references=lambda w: json.dumps(settings.needs_references(w.system)),
        order=lambda w: settings.systems[w.system].generators,
    shell:
        "{WINNOW} step pool --paragraphs {input.paragraphs:q} --shard {wildcards.shard}"
        " --hypotheses {input.hypotheses:q} --checks {params.checks:q}"
        " --references {params.references} --drafts {input.drafts:q} --threads {threads}"
        " --output {output:q} 2> {log:q}"
