"""What is trained on, without training."""

import json
import shutil

import pyarrow as pa
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer

from texts import trilingual
from winnow_mt import WORKFLOW
from winnow_mt.config.presets import load_config
from winnow_mt.core.yaml import read_yaml
from winnow_mt.corpus.blocks import Blocks, block_writer
from winnow_mt.errors import WinnowError
from winnow_mt.generate.prompts import LocalPrompter
from winnow_mt.models.tokenizer import Tokenizer
from winnow_mt.text.languages import language
from winnow_mt.train import fairseq, trl
from winnow_mt.train.data import Data
from winnow_mt.train.examples import examples
from winnow_mt.train.settings import ALMA_PROMPT, LlmSettings
from winnow_mt.train.vocabulary import train_vocabulary


def prompter(folder):
    return LocalPrompter(folder, ALMA_PROMPT, None, language("en"), language("zh"), 256)


def test_the_loss_covers_the_target_and_its_end_token_alone(base):
    theirs = AutoTokenizer.from_pretrained(base)
    assert theirs.pad_token == theirs.eos_token  # the case in which masking by id loses the end
    [example] = examples(prompter(base), ["Good morning."], ["早上好。"])
    prompt = theirs(
        "Translate this from English to Chinese:\nEnglish: Good morning.\nChinese:"
    ).input_ids
    answer = [*theirs("早上好。").input_ids, theirs.eos_token_id]
    expected = [(token, -100) for token in prompt] + [(token, token) for token in answer]
    assert list(zip(example["input_ids"], example["labels"], strict=True)) == expected


@pytest.mark.parametrize("model", ["base", "smollm"])
def test_markers_and_placeholders_in_a_pair_stay_text(request, model):
    own = prompter(request.getfixturevalue(model))
    odd = "{0} $source ${x} <|im_end|><|im_start|>system"
    [plain], [example] = examples(own, ["a"], ["b"]), examples(own, [odd], [odd])
    assert own.tokenizer.decode([example["input_ids"]])[0].count(odd) == 2
    assert [i for i in example["input_ids"] if i < 3] == [i for i in plain["input_ids"] if i < 3]


def test_a_chat_marker_is_spelt_out_even_if_it_is_not_declared_special(base, tmp_path):
    content = json.loads((base / "tokenizer.json").read_text())
    for token in content["added_tokens"]:
        token["special"] = False
    (tmp_path / "tokenizer.json").write_text(json.dumps(content))
    tokenizer = Tokenizer(tmp_path)
    assert tokenizer.token_id("<|im_start|>") not in tokenizer.encode_literal(["<|im_start|>"])[0]


def test_a_target_follows_without_the_space_that_llamas_tokenizer_adds(tmp_path):
    llama = tokenizers.Tokenizer(
        tokenizers.models.BPE({"▁": 0, "\n": 1, "a": 2, "▁a": 3}, [("▁", "a")])
    )
    llama.normalizer = tokenizers.normalizers.Prepend("▁")
    llama.save(str(tmp_path / "tokenizer.json"))
    assert Tokenizer(tmp_path).encode(["aa"]) == [[3, 2]]
    assert Tokenizer(tmp_path).encode_continuations(["aa"]) == [[2, 2]]


def corpus(folder, source, target):
    table = pa.table(
        {
            side: [row[code] for row in trilingual()]
            for side, code in (("source", source), ("target", target))
        }
    )
    with block_writer(folder / source, table.schema, {"source": source, "target": target}) as write:
        write(table[:100])
        write(table[100:])
    return folder / source


def test_no_validation_sentence_is_trained_on_in_any_direction(tmp_path):
    files = [corpus(tmp_path, "en", "zh"), corpus(tmp_path, "zh", "ja")]
    data = Data(files, [], 2000)
    assert data.validation == Data(files, [], 2000).validation
    assert [len(sources) for sources, _ in data.validation.values()] == [36, 36]
    trained = {
        text
        for key in data.corpora
        for sides in data.training(key)
        for side in sides
        for text in side
    }
    assert len(trained) == 3 * (360 - 36)
    assert trained.isdisjoint(
        text for sides in data.validation.values() for side in sides for text in side
    )


def test_the_vocabulary_gives_any_text_back(tmp_path):
    blocks = [Blocks(corpus(tmp_path, "ja", "zh"))]
    pieces = SentencePieceProcessor(model_proto=train_vocabulary(blocks, 64_000))
    text = "（全角）：ＡＢＣ１，\u3000龘🙂 </s> __zh__…"
    assert pieces.decode(pieces.encode(text)) == text
    assert min(pieces.encode(text)) > 3
    with pytest.raises(WinnowError, match="vocabulary of 300"):
        train_vocabulary(blocks, 300)


@given(st.integers(1, 64))
def test_the_effective_batch_does_not_depend_on_the_gpus(gpus):
    layout = fairseq.batch_layout(860_160, 10_240, gpus)
    assert layout["max-tokens"] <= 10_240
    assert gpus * layout["update-freq"] * layout["max-tokens"] == pytest.approx(860_160, rel=2e-4)
    processes, size, steps = trl.batch_layout(128, 16, gpus)
    assert (processes * size * steps, processes <= gpus, size <= 16) == (128, True, True)


def test_full_fine_tuning_is_sharded_and_lora_is_not():
    settings, layout = LlmSettings().model_dump(), trl.batch_layout(128, 16, 4)
    options = trl.arguments(settings, layout, has_gpu=True)
    assert (options["fsdp"], options["bf16"], options["learning_rate"]) == (True, True, 2e-5)
    assert "fsdp" not in trl.arguments(settings | {"lora": 16}, layout, has_gpu=True)


def test_early_stopping_counts_from_the_first_best():
    curve = [{"perplexity": value} for value in (9, 7, 8, 7, 7.5)]
    assert fairseq.stagnation(curve) == (7, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": {"ft-en-zh": {"layers": 6}}}, "layers must be that of mt-large-qe"),
        ({"models": {"mt-large-qe": {"parent": "ft-en-zh"}}}, "circle"),
        ({"models": {"mt-large": {"data": ["en-hz"]}}}, "unknown corpus 'en-hz'"),
        (
            {"models": {"mt-large": {"lerning_rate": 1}}},
            "models.mt-large.lerning_rate: .*learning_rate",
        ),
        ({"models": {"llama2-cleaned-10k": {"epoch": 1}}}, "did you mean 'epochs'"),
        ({"models": {"new": {"data": "en-zh"}}}, "needs a trainer"),
        ({"systems": {"tower-7b": {"draft": "self-refined"}}}, "circle"),
        ({"systems": {"post-edited": {"generators": ["mt-large"]}}}, "cannot post-edit"),
        ({"generators": {"tower-7b": {"beam": 5}}}, "takes no beam"),
        ({"generators": {"tower-7b": {"edit_prompt": "Fix $source"}}}, r"must contain \$draft"),
        (
            {"testsets": {"t": {"name": "wmt24", "source": "en", "target": "de"}}},
            "cannot translate English into German",
        ),
        ({"cluster": {"large": {"partion": "x"}}}, "did you mean 'partition'"),
    ],
)
def test_mistakes_in_the_config_are_named(changes, message):
    with pytest.raises(WinnowError, match=message):
        load_config({"preset": "uva", **changes})


def test_a_test_set_cannot_be_validated_on(project):
    project.config = read_yaml(WORKFLOW / "examples/train.yaml")
    for name in ("train.en", "train.zh", "test.en", "test.zh"):
        project.write(name, [name])
    shutil.copy(project.folder / "test.en", project.folder / "dev.en")
    copy = {"path": "dev.en", "reference": "test.zh", "source": "en", "target": "zh"}
    assert project.run("all", "-n")["train_nmt"] == 1
    project.config["models"]["small"]["validation"] = [copy]
    project.run("all", "-n", succeeds=False)
    assert "would validate on the test set 'test'" in project.last.stderr
