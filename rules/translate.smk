from functools import partial

from winnow_mt.formats import FORMATS
from winnow_mt.pipeline import selection

# All of a rule's outputs must have the same wildcards, so each suffix has a rule of its own.
for suffix in sorted({form.suffix for form in FORMATS.values()}):
    assembling = partial(selection.assemble, suffix=suffix)

    rule:
        """Put the winners in the places of their sources."""
        name:
            "assemble" if suffix == "txt" else f"assemble_{suffix}"
        input:
            jobs.input(assembling),
        output:
            paths.TRANSLATION.replace("{suffix}", suffix),
            paths.SUMMARY,
        log:
            "logs/assemble/{system}/{testset}.log",
        wildcard_constraints:
            testset=one_of(n for n, entry in settings.testsets.items() if entry.suffix == suffix),
        localrule: True
        params:
            **jobs.params(assembling),
        shell:
            "{WINNOW} step assemble {params.options:q} 2> {log:q}"


rule submit:
    """Write a translation as WMT asks for it."""
    input:
        jobs.input(selection.submit),
    output:
        paths.SUBMISSION,
    log:
        "logs/submit/{system}/{testset}.{suffix}.log",
    wildcard_constraints:
        suffix="xml|jsonl",
    localrule: True
    params:
        **jobs.params(selection.submit),
    shell:
        "{WINNOW} step submit {params.options:q} 2> {log:q}"
