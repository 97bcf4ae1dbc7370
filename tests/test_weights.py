"""Comparing a model's weights with its config before it is loaded, or even downloaded."""

import json
import shutil

import numpy as np
import pytest
import torch
from transformers import Gemma2ForSequenceClassification

from texts import ENGLISH, GERMAN
from winnow_mt.config.presets import load_config
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models import fetching
from winnow_mt.models.fetching import ModelSource, fetch_snapshot, inspect_model
from winnow_mt.models.weights import parameter_count
from winnow_mt.score.metrics import METRICS, layout_of
from winnow_mt.workflow.preflight import examine


def fetch(source, cache):
    fetch_snapshot(source, cache, layout_of(source.kind))


def inspect(source):
    inspect_model(source, layout_of(source.kind))


def with_config(original, folder, **changes):
    folder.mkdir()
    for file in original.iterdir():
        if file.name != "config.json":
            (folder / file.name).symlink_to(file)
    config = json.loads((original / "config.json").read_text()) | changes
    config.pop("layer_types", None)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_remedy_passes_over_the_last_layer_that_its_release_lacks(standin, scorer_for, tmp_path):
    """Upstream's vLLM leaves that layer's weights at zero."""
    folder = with_config(standin("remedy"), tmp_path / "short", num_hidden_layers=4)
    fetch(ModelSource(model=str(folder), kind="remedy"), tmp_path)
    scorer, pairs = scorer_for("remedy", folder=folder), list(map(Pair, ENGLISH[:3], GERMAN))

    model = Gemma2ForSequenceClassification.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    ).requires_grad_(False)
    for weight in model.model.layers[3].parameters():
        weight.zero_()
    inputs = [torch.tensor([tokens.prefix + tokens.ids]) for [tokens] in scorer.encode(pairs)]
    expected = [model(ids).logits.item() for ids in inputs]
    np.testing.assert_allclose(scorer.score(pairs), expected, atol=1e-4)
    np.testing.assert_allclose(
        METRICS["remedy"].upstream(scorer.setup, pairs, None), expected, atol=1e-4
    )


@pytest.mark.parametrize(
    ("kind", "changes", "problem"),
    [
        ("remedy", {"num_hidden_layers": 5}, "lacks layer 3"),
        ("metricx", {"num_decoder_layers": 9}, "lacks layer 8, which its num_decoder_layers"),
        ("similarity", {"num_hidden_layers": 13}, "lacks layer 12"),
    ],
)
def test_a_missing_layer_shows_when_a_model_is_fetched(kind, changes, problem, standin, tmp_path):
    folder = with_config(standin(kind), tmp_path / "short", **changes)
    inspect(ModelSource(model=str(standin(kind)), kind=kind))
    with pytest.raises(WinnowError, match=problem):
        fetch(ModelSource(model=str(folder), kind=kind), tmp_path)


def test_a_comet_checkpoint_is_compared_with_its_encoder(standin, xlmr, tmp_path):
    inspect(ModelSource(model=str(standin("kiwi")), kind="kiwi"))
    deeper = with_config(xlmr, tmp_path / "deeper", num_hidden_layers=24)
    with pytest.raises(WinnowError, match="lacks layer 12"):
        inspect(ModelSource(model=str(standin("kiwi")), kind="kiwi", tokenizer=str(deeper)))


def test_an_index_is_enough(standin, tmp_path, monkeypatch):
    """As the hub gives a model before its weights are downloaded."""
    for file in standin("remedy").glob("*.json"):
        shutil.copy(file, tmp_path)
    monkeypatch.setattr(fetching, "settings_folder", lambda *_: tmp_path)
    source, path = (
        ModelSource(model="a/b", kind="remedy"),
        tmp_path / "model.safetensors.index.json",
    )
    inspect(source)
    index = json.loads(path.read_text())
    del index["weight_map"]["model.layers.2.mlp.up_proj.weight"]
    path.write_text(json.dumps(index))
    with pytest.raises(WinnowError, match=r"a/b lacks the weight model\.layers\.2\.mlp\.up_proj"):
        inspect(source)


def test_the_preflight_reports_every_incomplete_model(project, workspace, standin, t5, tmp_path):
    generator = with_config(t5, tmp_path / "generator", num_layers=7)
    metric = with_config(standin("remedy"), tmp_path / "metric")
    shard = sorted(metric.glob("model-*"))[-1]
    shard.unlink()
    project.config["generators"]["t5"]["model"] = str(generator)
    project.config["metrics"] = {"remedy": {"model": str(metric)}}
    project.system["metrics"] = ["remedy"]
    assert examine(load_config(project.config), on_cluster=False).problems == [
        f"{generator} lacks layer 6, which its num_layers calls for",
        f"{metric} lacks {shard.name}, which its index lists",
    ]


def test_disk_for_lora_follows_the_real_size_of_the_base(workspace, tmp_path, smollm):
    assert parameter_count(smollm) == pytest.approx(134.5e6, rel=0.01)
    (tmp_path / "pairs.tsv").write_text("a\tb\n")
    corpus = {"source": "en", "target": "de", "files": "pairs.tsv", "checks": []}
    model = {"trainer": "trl", "base": "HuggingFaceTB/SmolLM2-135M-Instruct", "lora": 16}
    config = load_config({"corpora": {"c": corpus}, "models": {"m": model | {"data": "c"}}})
    [note] = [note for note in examine(config, on_cluster=False).notes if "results" in note]
    assert int(note.partition("about ")[2].split()[0]) <= 8  # nearly all is trl's environment
