"""The start of a chat model's prompt, compared with what transformers gives vLLM."""

import json

import pytest
from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer

from winnow_mt import WORKFLOW
from winnow_mt.core.yaml import read_yaml
from winnow_mt.generate.generators import open_generator
from winnow_mt.generate.settings import Generator
from winnow_mt.models.hub import Snapshot
from winnow_mt.text.languages import language

BOS = "<|endoftext|>"  # as the stand-in's <s>
CHATML = "<|im_start|>user\n{{ messages[0].content }}<|im_end|>\n<|im_start|>assistant\n"


def write_chat_model(folder, smollm, template, tokenizer_adds_bos):
    tokenizer = Tokenizer.from_file(str(smollm / "tokenizer.json"))
    if tokenizer_adds_bos:
        tokenizer.post_processor = TemplateProcessing(
            single=f"{BOS} $A", special_tokens=[(BOS, tokenizer.token_to_id(BOS))]
        )
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"chat_template": template, "bos_token": BOS, "eos_token": "<|im_end|>"}
    settings["tokenizer_class"] = "PreTrainedTokenizerFast"
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def framed(folder, generator):
    snapshot = Snapshot(
        folder=str(folder), tokenizer=str(folder), name="m", revision="1", tokenizer_revision="1"
    )
    languages = language("en"), language("zh")
    with open_generator("Sampling", generator, languages, folder, snapshot, None, 1) as generation:
        return generation.prompter.frame("Hello")


def encoded(folder, add_special_tokens):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    text = tokenizer.apply_chat_template([{"role": "user", "content": "Hello"}], tokenize=False)
    return tokenizer.encode(text, add_special_tokens=add_special_tokens)


@pytest.mark.parametrize("name", ["tower-7b", "tower-13b"])
def test_towers_prompts_start_as_in_tower_eval(name, smollm, tmp_path):
    """tower-eval gives vLLM the chat as text, which vLLM encodes with the special tokens."""
    write_chat_model(tmp_path, smollm, CHATML, tokenizer_adds_bos=True)
    tower = Generator(**read_yaml(WORKFLOW / "config/presets/uva.yaml")["generators"][name])
    assert framed(tmp_path, tower) == encoded(tmp_path, add_special_tokens=True)
    assert framed(tmp_path, tower)[1:] == encoded(tmp_path, add_special_tokens=False)


@pytest.mark.parametrize(
    ("template", "tokenizer_adds_bos", "settings"),
    [
        pytest.param(CHATML, True, {}, id="not asked for"),
        pytest.param(BOS + CHATML, True, {"add_bos": True}, id="in the template"),
        pytest.param(CHATML, False, {"add_bos": True}, id="not the tokenizer's way"),
    ],
)
def test_no_bos_is_added(template, tokenizer_adds_bos, settings, smollm, tmp_path):
    write_chat_model(tmp_path, smollm, template, tokenizer_adds_bos)
    generator = Generator(engine="transformers", model="m", prompt="$source", **settings)
    assert framed(tmp_path, generator) == encoded(tmp_path, add_special_tokens=False)
