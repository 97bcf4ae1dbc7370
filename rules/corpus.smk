from winnow_mt.pipeline import corpora


rule read_corpus:
    """Read a corpus's files into one table of pairs."""
    input:
        jobs.input(corpora.read_corpus),
    output:
        paths.RAW_PAIRS,
    log:
        "logs/read_corpus/{corpus}.log",
    resources:
        **jobs.resources(corpora.read_corpus),
    params:
        **jobs.params(corpora.read_corpus),
    shell:
        "{WINNOW} step read_corpus {params.options:q} 2> {log:q}"


rule check_pairs:
    """Clean a shard's characters, and apply the checks that need no other pair."""
    input:
        jobs.input(corpora.check_pairs),
    output:
        paths.CHECKED_PAIRS,
    log:
        "logs/check_pairs/{corpus}/{shard}.log",
    threads: jobs.threads(corpora.check_pairs)
    resources:
        **jobs.resources(corpora.check_pairs),
    params:
        **jobs.params(corpora.check_pairs),
    shell:
        "{WINNOW} step check_pairs {params.options:q} --threads {threads} 2> {log:q}"


rule compare_pairs:
    """Mark duplicates, ambiguous mappings, and overlap with held-out text."""
    input:
        jobs.input(corpora.compare_pairs),
    output:
        paths.CLEANED_PAIRS,
    log:
        "logs/compare_pairs/{corpus}.log",
    threads: jobs.threads(corpora.compare_pairs)
    resources:
        **jobs.resources(corpora.compare_pairs),
    params:
        **jobs.params(corpora.compare_pairs),
    shell:
        "{WINNOW} step compare_pairs {params.options:q} --threads {threads} 2> {log:q}"


rule score_pairs:
    """Score a shard's clean pairs by the corpus's metric."""
    input:
        jobs.input(corpora.score_pairs),
    output:
        paths.PAIR_SCORES,
    log:
        "logs/score_pairs/{corpus}/{shard}/{metric}.log",
    threads: jobs.threads(corpora.score_pairs)
    resources:
        **jobs.resources(corpora.score_pairs, "batch_tokens"),
    params:
        **jobs.params(corpora.score_pairs),
    shell:
        "{WINNOW} step --gpus {resources.gpus} score_pairs {params.options:q}"
        " --store {WINNOW_STORE:q} --threads {threads} --batch-tokens {resources.batch_tokens}"
        " 2> {log:q}"


rule filter_pairs:
    """Divide a corpus into the pairs to keep and the rest."""
    input:
        jobs.input(corpora.filter_pairs),
    output:
        paths.KEPT_PAIRS,
        paths.DROPPED_PAIRS,
        paths.CORPUS_SUMMARY,
    log:
        "logs/filter_pairs/{corpus}.log",
    wildcard_constraints:
        corpus=one_of(settings.corpora),
    resources:
        **jobs.resources(corpora.filter_pairs),
    params:
        **jobs.params(corpora.filter_pairs),
    shell:
        "{WINNOW} step filter_pairs {params.options:q} 2> {log:q}"


rule draw_subset:
    """Draw a subset from a cleaned corpus, by quality or at random."""
    input:
        jobs.input(corpora.draw_subset),
    output:
        paths.KEPT_PAIRS,
        paths.CORPUS_SUMMARY,
    log:
        "logs/filter_pairs/{corpus}.log",
    wildcard_constraints:
        corpus=one_of(settings.subsets),
    resources:
        **jobs.resources(corpora.draw_subset),
    params:
        **jobs.params(corpora.draw_subset),
    shell:
        "{WINNOW} step filter_pairs {params.options:q} 2> {log:q}"


rule export:
    """Write one language's side of the kept pairs as lines."""
    input:
        jobs.input(corpora.export),
    output:
        paths.CORPUS_TEXT,
    log:
        "logs/export/{corpus}/{language}.log",
    resources:
        **jobs.resources(corpora.export),
    params:
        **jobs.params(corpora.export),
    shell:
        "{WINNOW} step export {params.options:q} 2> {log:q}"
