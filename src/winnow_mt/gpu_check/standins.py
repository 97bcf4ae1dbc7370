"""Checkpoints with the released models' shapes and file layouts, and random weights.

Layers share their storage in the file, and so do the rows of an embedding table. So a model of
13 billion parameters is written in seconds, and still has its full size once it is on a GPU.
"""

import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers
from torch import Tensor

from winnow_mt.gpu_check.shapes import Shape
from winnow_mt.score.metrics.metricx import SCORE_TOKEN

CONTROLS = ["<s>", "<pad>", "</s>", "<unk>", "<start_of_turn>", "<end_of_turn>"]
WORDS = [f"w{number}" for number in range(10_000)]
GEMMA_CHAT = (
    "{{ bos_token }}{% for turn in messages %}<start_of_turn>"
    "{{ 'model' if turn.role == 'assistant' else turn.role }}\n"
    "{{ turn.content | trim }}<end_of_turn>\n{% endfor %}"
    "{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}"
)
LAYER_NUMBER = re.compile(r"\.\d+\.")
TABLE_ROWS = 10_000  # a matrix with more has a row for each token, unless it is in a layer


def similarity(folder: Path, shape: Shape) -> None:
    _encoder(folder, shape)
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "1_Pooling"}]
    _write_json(folder / "modules.json", modules)
    _write_json(folder / "1_Pooling/config.json", {"pooling_mode_mean_tokens": True})
    _write_json(folder / "sentence_bert_config.json", {"max_seq_length": 512})


def kiwi(folder: Path, shape: Shape) -> None:
    settings = {"class_identifier": "unified_metric", "input_segments": ["mt", "src"]}
    _comet_model(folder, shape, shape["hidden_size"], settings)


def comet(folder: Path, shape: Shape) -> None:
    _comet_model(folder, shape, 6 * shape["hidden_size"], {"class_identifier": "regression_metric"})


def metricx(folder: Path, shape: Shape) -> None:
    config = transformers.MT5Config(**shape, num_decoder_layers=shape["num_layers"])
    weights = _random_weights(transformers.MT5ForConditionalGeneration, config)
    for name in [name for name in weights if "embed_tokens" in name]:
        weights[name] = weights["shared.weight"]
    weights["lm_head.weight"] = _table(SCORE_TOKEN + 23, config.d_model, config.d_model**-0.5)
    _save(folder, config, weights, "$A </s>")


def remedy(folder: Path, shape: Shape) -> None:
    config = transformers.Gemma2Config(**shape, num_labels=1, pad_token_id=1)
    weights = _random_weights(transformers.Gemma2ForSequenceClassification, config)
    # Gemma scales its embeddings up, and adds 1 to a norm's weights.
    weights["model.embed_tokens.weight"] = _table(
        config.vocab_size, config.hidden_size, config.hidden_size**-0.5
    )
    for name in [name for name in weights if "norm" in name]:
        is_output = "post_" in name
        weights[name] = weights[name] * (config.num_hidden_layers**-0.5 if is_output else 1) - 1
    _save(folder, config, weights, "<s> $A", chat_template=GEMMA_CHAT)


def generator(folder: Path, shape: Shape) -> None:
    config = transformers.Qwen2Config(
        **shape, tie_word_embeddings=False, eos_token_id=2, architectures=["Qwen2ForCausalLM"]
    )
    weights = _random_weights(transformers.Qwen2ForCausalLM, config)
    width = config.hidden_size
    weights["lm_head.weight"] = _table(config.vocab_size, width, width**-0.5)
    _save(folder, config, weights, "$A")


def _encoder(folder: Path, shape: Shape) -> dict[str, Tensor]:
    config = transformers.XLMRobertaConfig(
        **shape, vocab_size=250_002, max_position_embeddings=514, type_vocab_size=1
    )
    weights = _random_weights(transformers.XLMRobertaModel, config)
    _save(folder, config, weights, "<s> $A </s>")
    return weights


def _comet_model(folder: Path, shape: Shape, features: int, settings: dict[str, Any]) -> None:
    """The folder is that of the encoder too."""
    weights = {f"encoder.model.{name}": value for name, value in _encoder(folder, shape).items()}
    for index in range(shape["num_hidden_layers"] + 1):
        weights[f"layerwise_attention.scalar_parameters.{index}"] = 0.3 * torch.randn(1)
    weights["layerwise_attention.gamma"] = torch.ones(1)
    sizes = [features, 3072, 1024, 1]
    for index, (inputs, outputs) in enumerate(pairwise(sizes)):
        weights[f"estimator.ff.{3 * index}.weight"] = torch.randn(outputs, inputs) * inputs**-0.5
        weights[f"estimator.ff.{3 * index}.bias"] = torch.zeros(outputs)
    settings = settings | {
        "pretrained_model": str(folder),
        "hidden_sizes": sizes[1:-1],
        "layer_norm": False,
        "layer_transformation": "softmax",
    }
    _write_json(folder / "hparams.yaml", settings)  # JSON is YAML
    (folder / "checkpoints").mkdir()
    torch.save(
        {"state_dict": weights, "hyper_parameters": settings, "pytorch-lightning_version": "2.0.0"},
        folder / "checkpoints/model.ckpt",
    )


def _random_weights(architecture: Any, config: Any) -> dict[str, Tensor]:
    torch.manual_seed(0)
    with torch.device("meta"):
        sizes = {name: value.shape for name, value in architecture(config).state_dict().items()}
    shared: dict[str, Tensor] = {}
    weights = {}
    for name, size in sizes.items():
        role = LAYER_NUMBER.sub(".", name, count=1)
        if role not in shared:
            shared[role] = _random_weight(name, size, config.num_hidden_layers)
        weights[name] = shared[role]
    return weights


def _random_weight(name: str, size: torch.Size, depth: int) -> Tensor:
    """Scaled so that a deep model still tells its inputs apart, and does not magnify rounding."""
    if len(size) == 1:
        return (0.1 * torch.randn(size) + name.endswith("weight")).bfloat16()
    if size[0] > TABLE_ROWS and not LAYER_NUMBER.search(name):
        return _table(size[0], size[1], deviation=1)
    deviation = 1 if "embeddings" in name or "relative_attention" in name else size[1] ** -0.5
    if name.endswith(".q.weight"):  # T5 does not scale its attention
        deviation /= 8
    if re.search(r"(output\.dense|\.w?o|o_proj|down_proj)\.weight$", name):
        deviation /= depth**0.5
    return torch.randn(size).mul_(deviation).bfloat16()


def _table(rows: int, width: int, deviation: float) -> Tensor:
    """Each row is the one before it, moved on by one place."""
    values = torch.randn(rows + width).mul_(deviation).bfloat16()
    return values.as_strided((rows, width), (1, 1))


def _save(
    folder: Path, config: Any, weights: dict[str, Tensor], frame: str, **options: str
) -> None:
    """`frame` has the tokens that the tokenizer puts around a text."""
    config.dtype = "bfloat16"
    config.save_pretrained(folder)
    torch.save(weights, folder / "pytorch_model.bin")
    ids = {token: index for index, token in enumerate([*CONTROLS, *WORDS])}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, unk_token="<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.add_special_tokens(CONTROLS)
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        frame, special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", pad_token="<pad>", eos_token="</s>", **options
    ).save_pretrained(folder)


def _write_json(path: Path, content: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))
