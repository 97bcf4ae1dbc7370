"""The disk space that training takes, calculated from the models' sizes."""

from collections.abc import Callable, Iterable

from winnow_mt.train.settings import Llm, Nmt

BFLOAT16, FLOAT32 = 2, 4  # bytes a parameter
WITH_MOMENTS = 3 * FLOAT32  # a trained weight, and Adam's two moments
# The last complete one, and the one that is being written.
LLM_CHECKPOINTS = 2
# The best, the last of an interval, the last of an epoch, and the one that is being written.
NMT_CHECKPOINTS = 4
# For small files, and the second copy of tied embeddings in a checkpoint of FSDP.
MARGIN = 1.1


def training_bytes(
    models: Iterable[Nmt | Llm], parameters: Callable[[Llm], int], has_gpus: bool = True
) -> int:
    """The most that the models' checkpoints and results take, if all train at the same time.

    `parameters` gives the size of an LLM's base model. Data and downloads are not counted.
    """
    total = 0
    for model in models:
        if isinstance(model, Nmt):
            # The converted model is smaller than the checkpoints that are deleted before it.
            total += NMT_CHECKPOINTS * nmt_checkpoint_bytes(model)
        else:
            count = parameters(model)
            is_halved = has_gpus and model.precision == "bfloat16"
            total += count * (BFLOAT16 if is_halved else FLOAT32)
            total += LLM_CHECKPOINTS * llm_checkpoint_bytes(model, count)
    return round(MARGIN * total)


def nmt_checkpoint_bytes(model: Nmt) -> int:
    """The size of one checkpoint of fairseq, which is in float32 at any precision."""
    attention, feed_forward = 4 * model.width**2, 2 * model.width * model.hidden_width
    encoder = model.layers * (attention + feed_forward)
    decoder = model.layers * (2 * attention + feed_forward)
    embeddings = model.vocabulary * model.width
    # Encoder layers have spare copies of their weights. Embeddings that leave a GPU are copied
    # for each of their three uses.
    copies = encoder + 2 * embeddings
    return WITH_MOMENTS * (encoder + decoder + embeddings) + FLOAT32 * copies


def llm_checkpoint_bytes(model: Llm, parameters: int) -> int:
    """The size of one checkpoint of trl, which leaves out frozen weights."""
    if model.lora:
        return WITH_MOMENTS * adapter_parameters(model.lora, parameters)
    return WITH_MOMENTS * parameters


def adapter_parameters(rank: int, parameters: int) -> int:
    """Roughly the size of LoRA's adapters on every linear layer of a dense model.

    They grow with depth × width, and the model with depth × width². The factor errs upwards.
    """
    return round(1.25 * rank * parameters ** (2 / 3))
