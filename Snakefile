# Winnow: clean, train, sample, score, select, evaluate. docs/config.md says how to configure it.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/plans.smk"


wildcard_constraints:
    system=one_of(settings.systems),
    testset=one_of(settings.all_testsets),
    corpus=one_of(settings.corpora),
    generator=one_of(settings.generators),
    nmt=one_of(training.names("fairseq")),
    llm=one_of(training.names("trl")),
    table=one_of(settings.published),
    metric=one_of(settings.metrics),
    round="[a-z-]+",
    shard=r"\d+-of-\d+",


include: "rules/resources.smk"
include: "rules/corpus.smk"
include: "rules/train.smk"
include: "rules/segment.smk"
include: "rules/generate.smk"
include: "rules/score.smk"
include: "rules/select.smk"
include: "rules/evaluate.smk"


rule translations:
    input:
        [path for name in settings.testsets for path in evaluation.translations(name).values()],


rule all:
    default_target: not host.has_default_target
    input:
        rules.translations.input,
        corpora.texts(),
        training.folders(),
        published.targets(),
        published.submissions(),
        "results/report.html",


rule tradeoffs:
    input:
        lambda _: some(selection.tradeoffs(), "it needs metrics, references and no draft"),


rule verify:
    input:
        lambda _: some(plan.verifications(), "no system uses Kiwi, COMET, MetricX or ReMedy"),
