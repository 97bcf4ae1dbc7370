from winnow_mt.pipeline import training

NMT_MODELS = one_of(name for name, model in settings.models.items() if model.trainer == "fairseq")
LLM_MODELS = one_of(name for name, model in settings.models.items() if model.trainer == "trl")


rule build_vocabulary:
    """Train one SentencePiece model on both sides of a model's corpora."""
    input:
        jobs.input(training.build_vocabulary),
    output:
        paths.VOCABULARY,
    log:
        "logs/build_vocabulary/{model}.log",
    wildcard_constraints:
        model=NMT_MODELS,
    threads: jobs.threads(training.build_vocabulary)
    resources:
        **jobs.resources(training.build_vocabulary),
    params:
        **jobs.params(training.build_vocabulary),
    shell:
        "{WINNOW} step build_vocabulary {params.options:q} 2> {log:q}"


rule binarise:
    """Write fairseq's data folder."""
    input:
        jobs.input(training.binarise),
    output:
        directory(paths.BINARY_DATA),
    log:
        "logs/binarise/{model}.log",
    wildcard_constraints:
        model=NMT_MODELS,
    threads: jobs.threads(training.binarise)
    resources:
        **jobs.resources(training.binarise),
    params:
        **jobs.params(training.binarise),
    shell:
        "{WINNOW} step binarise {params.options:q} --threads {threads} 2> {log:q}"


rule train_nmt:
    """Train with fairseq, from the last checkpoint if an earlier job was killed."""
    input:
        jobs.input(training.train_nmt),
    output:
        paths.CHECKPOINT,
        paths.TRAINING_SUMMARY,
    log:
        "logs/train_nmt/{model}.log",
    wildcard_constraints:
        model=NMT_MODELS,
    retries: jobs.scheduler.training_retries
    threads: jobs.threads(training.train_nmt)
    resources:
        **jobs.resources(training.train_nmt, "device_tokens", "processes"),
    params:
        **jobs.params(training.train_nmt),
    shell:
        "{WINNOW} step --gpus {resources.gpus} train_nmt {params.options:q} --threads {threads}"
        " --device-tokens {resources.device_tokens} --processes {resources.processes} 2> {log:q}"


rule convert_nmt:
    """Convert the best checkpoint for CTranslate2."""
    input:
        jobs.input(training.convert_nmt),
    output:
        directory(paths.TRAINED_MODEL),
    log:
        "logs/convert_nmt/{model}.log",
    wildcard_constraints:
        model=NMT_MODELS,
    resources:
        **jobs.resources(training.convert_nmt),
    params:
        **jobs.params(training.convert_nmt),
    shell:
        "{WINNOW} step convert_nmt {params.options:q} 2> {log:q}"


rule write_examples:
    """Tokenise pairs for fine-tuning."""
    input:
        jobs.input(training.write_examples),
    output:
        directory(paths.EXAMPLES),
    log:
        "logs/write_examples/{model}.log",
    wildcard_constraints:
        model=LLM_MODELS,
    threads: jobs.threads(training.write_examples)
    resources:
        **jobs.resources(training.write_examples),
    params:
        **jobs.params(training.write_examples),
    shell:
        "{WINNOW} step write_examples {params.options:q} 2> {log:q}"


rule finetune:
    """Fine-tune an LLM with trl, from the last checkpoint if an earlier job was killed."""
    input:
        jobs.input(training.finetune),
    output:
        directory(paths.TRAINED_MODEL),
        paths.TRAINING_SUMMARY,
    log:
        "logs/finetune/{model}.log",
    wildcard_constraints:
        model=LLM_MODELS,
    retries: jobs.scheduler.training_retries
    threads: jobs.threads(training.finetune)
    resources:
        **jobs.resources(training.finetune, "device_batch", "processes"),
    params:
        **jobs.params(training.finetune),
    shell:
        "{WINNOW} step --gpus {resources.gpus} finetune {params.options:q} --threads {threads}"
        " --device-batch {resources.device_batch} --processes {resources.processes} 2> {log:q}"
