"""`winnow gpu-check`: whether this GPU runs Winnow's code, and how fast, on random weights.

It needs no network, and its core only torch, transformers and numpy. So on a bare machine it also
runs from a checkout, as `PYTHONPATH=src python -m winnow_mt.gpu_check`.
"""

# Each check's function in this package. The order is that of a run, with the core first.
CHECKS = {
    "card": "card:check_card",
    "memory": "memory:check_memory",
    "transformers": "engines:check_transformers",
    "kiwi": "scorers:check_scorer",
    "metricx": "scorers:check_scorer",
    "remedy": "scorers:check_scorer",
    "comet": "scorers:check_scorer",
    "similarity": "scorers:check_scorer",
    "vllm": "engines:check_vllm",
    "unbabel": "scorers:check_unbabel",
    "trl": "trainers:check_trl",
    "fairseq": "trainers:check_fairseq",
}
