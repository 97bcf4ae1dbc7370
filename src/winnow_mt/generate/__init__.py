"""Generation: engines that turn prompts into token ids, and what is asked of them."""

# On a GPU, CTranslate2's top-p takes at most 8,192 classes, and its top-k holds those that it keeps
# in 48 KB of shared memory.
MAX_GPU_TOP_K = 4096

# The engines of local models. Each module has a class `Engine`, and is imported when needed.
ENGINES = {
    "vllm": "winnow_mt.generate.vllm",
    "ctranslate2": "winnow_mt.generate.ctranslate2",
    "nmt": "winnow_mt.generate.nmt",
    "transformers": "winnow_mt.generate.transformers",
}
