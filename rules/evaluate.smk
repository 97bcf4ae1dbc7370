rule gather:
    input:
        paragraphs="results/_shared/{testset}/paragraphs.parquet",
        translations=lambda w: [*evaluation.translations(w.testset).values()],
        pools=lambda w: [path for path, _ in evaluation.greedy(w.testset).values()],
        outputs=lambda w: plan.watched(evaluation.outputs(w.testset).values()),
    output:
        "results/_shared/{testset}/outputs.parquet",
    log:
        "logs/gather/{testset}.log",
    resources:
        **scheduler.resources("candidates"),
    params:
        testset=lambda w: plan.testset(w.testset).model_dump_json(),
        translations=lambda w: plan.located(evaluation.translations(w.testset)),
        outputs=lambda w: json.dumps(evaluation.outputs(w.testset)),
        greedy=lambda w: plan.located(evaluation.greedy(w.testset)),
        stamps=lambda w: plan.stamps(evaluation.outputs(w.testset).values()),
    shell:
        "{WINNOW} step gather --testset {params.testset:q} --paragraphs {input.paragraphs:q}"
        " --translations {params.translations:q} --outputs {params.outputs:q}"
        " --greedy {params.greedy:q} --output {output:q} 2> {log:q}"


use rule score as score_outputs with:
    input:
        pool="results/_shared/{testset}/outputs.parquet",
        model=lambda w: plan.metric_model(w.metric),
        environment=lambda w: plan.metric_environment(w.metric),
    output:
        "results/_shared/{testset}/evaluation/{metric}.parquet",
    log:
        "logs/score_outputs/{testset}/{metric}.log",
    params:
        metric=lambda w: plan.metric(w.metric, is_evaluation=True),
        judge=lambda w: plan.judge(w.metric),


rule evaluate:
    input:
        outputs="results/_shared/{testset}/outputs.parquet",
        scores=lambda w: evaluation.scores(w.testset),
    output:
        multiext("results/_tables/{testset}", ".json", ".tsv", ".md", ".tex"),
    log:
        "logs/evaluate/{testset}.log",
    resources:
        **scheduler.resources("candidates"),
    params:
        imported=lambda w: settings.evaluation.scores.get(w.testset, []),
        stamps=lambda w: plan.stamps(settings.evaluation.scores.get(w.testset, [])),
        order=lambda w: settings.evaluated_by(w.testset),
        inflated=lambda w: json.dumps(evaluation.inflated(w.testset)),
        baseline=lambda w: "--baseline=" + evaluation.baseline(w.testset),
        resamples=settings.evaluation.resamples,
        seed=settings.evaluation.seed,
    shell:
        "{WINNOW} step evaluate --name {wildcards.testset:q} --outputs {input.outputs:q}"
        " --scores {input.scores:q} --imported {params.imported:q} --inflated {params.inflated:q}"
        " {params.baseline:q} --resamples {params.resamples} --seed {params.seed}"
        " --output {output[0]:q} 2> {log:q}"


rule analyse:
    input:
        paragraphs="results/_shared/{testset}/paragraphs.parquet",
        candidates="results/{system}/{testset}/candidates.parquet",
    output:
        "results/{system}/{testset}/work/analysis.json",
    log:
        "logs/analyse/{system}/{testset}.log",
    resources:
        **scheduler.resources("candidates"),
    shell:
        "{WINNOW} step analyse --name {wildcards.system:q} --paragraphs {input.paragraphs:q}"
        " --candidates {input.candidates:q} --output {output:q} 2> {log:q}"


rule report:
    input:
        evaluations=expand("results/_tables/{testset}.json", testset=evaluation.testsets()),
        analyses=[path for paths in evaluation.analyses().values() for path in paths],
        corpora=corpora.summaries(),
        models=training.summaries(),
    output:
        multiext("results/report", ".html", ".txt"),
    log:
        "logs/report.log",
    localrule: True
    params:
        analyses=lambda _: plan.located(evaluation.analyses()),
    shell:
        "{WINNOW} step report --evaluations {input.evaluations:q} --analyses {params.analyses:q}"
        " --corpora {input.corpora:q} --models {input.models:q} --output {output[0]:q} 2> {log:q}"


rule reproduce_table:
    input:
        lambda w: published.results(w.table),
    output:
        multiext("results/_papers/{table}", ".md", ".tex"),
    log:
        "logs/reproduce/{table}.log",
    localrule: True
    shell:
        "{WINNOW} step reproduce --name {wildcards.table:q} --results {input:q}"
        " --output {output[0]:q} 2> {log:q}"


use rule reproduce_table as reproduce_figure with:
    output:
        "results/_papers/{table}.svg",
