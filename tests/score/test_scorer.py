import json
import shutil

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from texts import ENGLISH, GERMAN, long_pair
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models import linear
from winnow_mt.score.metrics import METRICS

KINDS = ["kiwi", "comet", "metricx", "remedy", "similarity"]


def for_kind(kind, pairs):
    return [pair._replace(reference=pair.source) for pair in pairs] if kind == "comet" else pairs


def pools(kind):
    candidates = [*GERMAN, " ".join(GERMAN), ""]
    return for_kind(kind, [Pair(source, text) for source in ENGLISH[:3] for text in candidates])


def record_batches(scorer):
    batches, embed = [], scorer.embed
    scorer.embed = lambda batch: batches.append(batch) or embed(batch)
    return batches


@pytest.mark.parametrize("kind", KINDS)
def test_the_end_of_a_long_pair_counts(kind, scorer_for):
    source, candidate, _ = long_pair({"metricx": 80, "remedy": 220}.get(kind, 60))
    endings = [Pair(f"{source} It rains.", f"{candidate} {end}") for end in ("Es regnet.", "Nie!")]
    endings = for_kind(kind, endings)
    assert np.ptp(scorer_for(kind).score(endings)) > 1e-5
    assert np.ptp(scorer_for(kind, truncate=True).score(endings)) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_score_does_not_depend_on_its_batch(kind, scorer_for):
    scorer, pairs = scorer_for(kind), pools(kind)
    alone = [scorer.score([pair])[0] for pair in pairs]
    np.testing.assert_allclose(scorer.score(pairs), alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", KINDS)
def test_each_input_runs_once_in_sorted_batches_within_the_budget(kind, scorer_for):
    scorer = scorer_for(kind, batch_tokens=400)
    batches = record_batches(scorer)
    scorer.score(pools(kind) * 3)
    inputs = [tokens for batch in batches for tokens in batch]
    assert len(inputs) == len(set(inputs)) == (13 if kind in ("comet", "similarity") else 30)
    for batch in batches:
        prefixes = {tokens.prefix for tokens in batch}
        assert sum(map(len, prefixes)) + sum(len(tokens.ids) for tokens in batch) <= 400
        for prefix in prefixes:
            lengths = [len(tokens.ids) for tokens in batch if tokens.prefix == prefix]
            assert lengths == sorted(lengths)


def test_running_out_of_memory_halves_the_batch(scorer_for):
    scorer, pairs = scorer_for("remedy"), pools("remedy")
    expected, embed, capacity = scorer.score(pairs), scorer.embed, 3

    def limited(batch):
        if len(batch) > capacity:
            raise torch.OutOfMemoryError
        return embed(batch)

    scorer.embed = limited
    np.testing.assert_allclose(scorer.score(pairs), expected, atol=1e-4, rtol=0)
    capacity = 0
    with pytest.raises(WinnowError, match="does not fit"):
        scorer.score(pairs)


@pytest.mark.parametrize("kind", ["kiwi", "metricx", "remedy"])
def test_half_precision_keeps_the_ranking(kind, scorer_for):
    pool = [Pair(ENGLISH[0], f"{first} {second}") for first in GERMAN[:6] for second in GERMAN]
    half = scorer_for(kind, dtype=getattr(torch, METRICS[kind].half)).score(pool)
    assert spearmanr(half, scorer_for(kind).score(pool)).statistic >= 0.99
    assert len(set(half)) == len(pool)  # a 16-bit head would make ties


@pytest.mark.parametrize("kind", ["similarity", "metricx", "remedy"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.full
def test_compiled_layers_give_the_same_scores(kind, scorer_for, monkeypatch, caplog):
    expected = scorer_for(kind).score(pools(kind))
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # plain products, as on a GPU
    scorer = scorer_for(kind, batch_tokens=300)
    scorer.kernels.is_compiling = True
    np.testing.assert_allclose(scorer.score(pools(kind)), expected, atol=1e-4, rtol=0)
    if shutil.which("g++"):
        assert "without compilation" not in caplog.text


def test_a_broken_compiler_costs_only_speed(scorer_for, monkeypatch, caplog):
    def broken(*_):
        raise RuntimeError("no compiler")

    scorer = scorer_for("remedy")
    expected = scorer.score(pools("remedy"))
    monkeypatch.setattr(torch, "compile", lambda *_, **__: broken)
    scorer.kernels.is_compiling = True
    np.testing.assert_array_equal(scorer.score(pools("remedy")), expected)
    assert "no compiler" in caplog.text


@pytest.mark.parametrize("kind", KINDS)
def test_control_tokens_in_a_text_stay_text(kind, scorer_for):
    scorer = scorer_for(kind)
    markers = ["</s>", "<pad>", "<end_of_turn>"]
    controls = {scorer.tokenizer.token_id(marker) for marker in markers}
    plain, marked = scorer.encode([Pair("a", "b"), Pair(*["x ".join(markers)] * 2)])

    def count(inputs):
        return sum(i in controls for tokens in inputs for i in tokens.prefix + tokens.ids)

    assert count(marked) == count(plain)


def test_a_missing_layer_is_an_error(scorer_for, standin, tmp_path):
    folder = shutil.copytree(standin("remedy"), tmp_path / "short")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 5}))
    with pytest.raises(WinnowError, match=r"lacks the weight model\.layers\.3"):
        scorer_for("remedy", folder=folder)


def test_metricx_with_tied_embeddings_is_an_error(scorer_for, standin, tmp_path):
    weights = torch.load(standin("metricx") / "pytorch_model.bin")
    weights["lm_head.weight"] = weights["shared.weight"]
    torch.save(weights, tmp_path / "pytorch_model.bin")
    shutil.copy(standin("metricx") / "config.json", tmp_path)
    with pytest.raises(WinnowError, match="no output matrix of its own"):
        scorer_for("metricx", folder=tmp_path)
    (tmp_path / "pytorch_model.bin").unlink()


def test_a_model_of_another_kind_is_an_error(scorer_for, standin):
    with pytest.raises(WinnowError, match="regression_metric"):
        scorer_for("kiwi", folder=standin("comet"))
    with pytest.raises(WinnowError, match="not an mT5"):
        scorer_for("metricx", folder=standin("remedy"))


@pytest.mark.parametrize("kind", ["metricx", "remedy"])
@pytest.mark.parametrize("value", [float("nan"), float("inf")])
def test_a_score_that_is_not_finite_is_an_error(kind, value, scorer_for):
    scorer = scorer_for(kind)
    scorer.readout = scorer.readout * value
    with pytest.raises(WinnowError, match="gave the score"):
        scorer.score(pools(kind))


@pytest.mark.parametrize("name", ["_reorder_linear_weight", "_linear_pointwise"])
def test_a_missing_private_operation_costs_only_speed(name, scorer_for, monkeypatch):
    def missing(*_):
        raise AttributeError(name)

    expected = scorer_for("remedy").score(pools("remedy"))
    monkeypatch.setattr(torch.ops.mkldnn, name, missing)
    monkeypatch.setattr(linear, "_onednn_works", linear._onednn_works.__wrapped__)
    np.testing.assert_allclose(scorer_for("remedy").score(pools("remedy")), expected, atol=1e-4)
