"""Generation: engines that turn prompts into token ids, and what is asked of them."""

# Modules are imported when needed; each has a class `Engine`.
ENGINES = {
    "vllm": "winnow_mt.generate.vllm",
    "ctranslate2": "winnow_mt.generate.ctranslate2",
    "transformers": "winnow_mt.generate.transformers",
}
