"""Loading a metric's model as its authors do, with no code of the fast path."""

from typing import Any

from winnow_mt.score.neural import Setup


def load_upstream(architecture: str, setup: Setup, **options: Any) -> tuple[Any, Any]:
    """The model and its tokenizer, in transformers."""
    import transformers

    model = getattr(transformers, architecture).from_pretrained(
        setup.folder, dtype=setup.dtype, device_map=setup.device, **options
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(setup.tokenizer)
    return model.requires_grad_(False), tokenizer
