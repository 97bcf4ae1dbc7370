"""The engines. Each is a module here whose `ENGINE` is a subclass of generate/engine.py's."""

from winnow_mt.core.registry import Registry
from winnow_mt.generate.engine import Engine

ENGINES = Registry[type[Engine]](
    __name__,
    "ENGINE",
    [
        "vllm",
        "ctranslate2",
        "transformers",
        "nmt",
        "openai",
    ],
)
