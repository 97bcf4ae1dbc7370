"""Checkpoints with the architecture and file layout of the released metrics, for tests and timing.

Their scores say nothing about translations: their weights are random, or another model's.
"""

import json
import subprocess
from pathlib import Path

import tokenizers
import torch
import transformers

from winnow_mt.gpu_check.shapes import gemma_shape, mt5_shape
from winnow_mt.gpu_check.standins import GEMMA_CHAT
from winnow_mt.score.metrics.metricx import SCORE_TOKEN

MT5_BASE = mt5_shape(768, 2048, 12, 12)
MT5_LARGE = mt5_shape(1024, 2816, 16, 24)
GEMMA_BASE = gemma_shape(768, 3072, 12, 12, 64)


def _save_tokenizer(vocabulary, folder, template, added=(), **tokens):
    """XLM-R's vocabulary, which is as large and as multilingual as mT5's and Gemma's."""
    backend = tokenizers.Tokenizer.from_file(str(vocabulary / "tokenizer.json"))
    backend.add_special_tokens(list(added))
    used = [token for token in template.split() if token != "$A"]
    backend.post_processor = tokenizers.processors.TemplateProcessing(
        template, special_tokens=[(token, backend.token_to_id(token)) for token in used]
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **tokens).save_pretrained(folder)


def comet(kind, folder, encoder, python, shape=None):
    """On the weights of the XLM-R in `encoder`, or on random ones of another `shape`."""
    if shape:
        resized = folder / "encoder"
        transformers.AutoConfig.from_pretrained(encoder, **shape).save_pretrained(resized)
        (resized / "tokenizer.json").write_bytes((encoder / "tokenizer.json").read_bytes())
        encoder = resized
    script = Path(__file__).with_name("standin_comet.py")
    subprocess.run([python, script, kind, encoder, folder], check=True)


def metricx(folder, vocabulary, shape=None, flan=None, device="cpu"):
    """Random weights of a `shape`, or those of the Flan-T5 in `flan`, which has mT5's blocks."""
    torch.manual_seed(0)
    if flan:
        source = transformers.T5ForConditionalGeneration.from_pretrained(flan)
        shape = {key: getattr(source.config, key) for key in MT5_BASE}
    config = transformers.MT5Config(**shape, num_decoder_layers=shape["num_layers"])
    with torch.device(device):
        model = transformers.AutoModelForSeq2SeqLM.from_config(config, dtype=torch.bfloat16).eval()
    with torch.no_grad():
        if flan:
            weights = source.state_dict()
            blocks = {k: w for k, w in weights.items() if ".block." in k or "final_layer_norm" in k}
            model.load_state_dict(blocks, strict=False)
            words = weights["shared.weight"]
            model.shared.weight.copy_(words[torch.arange(config.vocab_size) % len(words)])
        # Aim the score's row along a typical state, so that scores fall inside 0 to 25.
        ids = torch.randint(5, 30000, (8, 100), device=device)
        output = model(ids, decoder_input_ids=ids[:, :1] * 0, output_hidden_states=True)
        state = output.decoder_hidden_states[-1].float().mean((0, 1))
        head = torch.zeros_like(model.shared.weight)
        head[SCORE_TOKEN] = 12 * state / state.square().sum()

    weights = {k: w.cpu() for k, w in model.state_dict().items() if "embed_tokens" not in k}
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(weights | {"lm_head.weight": head.cpu()}, folder / "pytorch_model.bin")
    settings = config.to_dict() | {"tie_word_embeddings": False, "dtype": "bfloat16"}
    (folder / "config.json").write_text(json.dumps(settings))
    if vocabulary:
        _save_tokenizer(vocabulary, folder, "$A </s>", eos_token="</s>", pad_token="<pad>")


def remedy(folder, vocabulary, shape, device="cpu", shard_size="5GB", **settings):
    torch.manual_seed(0)
    config = transformers.Gemma2Config(**shape, num_labels=1, pad_token_id=1, **settings)
    with torch.device(device):
        loader = transformers.AutoModelForSequenceClassification
        model = loader.from_config(config, dtype=torch.bfloat16)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if "norm" in name:  # they start at 0, which would hide a norm in the wrong place
                weight.normal_(0, 0.1)
    model.save_pretrained(folder, max_shard_size=shard_size)
    _save_tokenizer(
        vocabulary,
        folder,
        "<bos> $A",
        added=["<bos>", "<start_of_turn>", "<end_of_turn>"],
        bos_token="<bos>",
        pad_token="<pad>",
        chat_template=GEMMA_CHAT,
    )
    backend = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    backend.add_tokens([tokenizers.AddedToken("\n", normalized=False)])  # a token of its own
    backend.save(str(folder / "tokenizer.json"))
