import csv
import io
import random

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest
from scipy.stats import spearmanr

from texts import GERMAN
from winnow_mt.evaluate import comparison as module
from winnow_mt.evaluate.agreement import agreement
from winnow_mt.evaluate.comparison import Column, compare
from winnow_mt.report.tables import grid, latex, markdown, tsv
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.settings import Metric
from winnow_mt.text.languages import language


def damaged(texts, share, seed):
    generator = random.Random(seed)
    return [" ".join(w for w in text.split() if generator.random() > share) for text in texts]


@pytest.mark.parametrize(
    ("kind", "word_order", "metric"), [("bleu", 0, BLEU), ("chrf", 2, lambda: CHRF(word_order=2))]
)
def test_scores_intervals_and_p_values_are_sacrebleus(kind, word_order, metric, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_CELLS", 10_000)
    first = damaged(GERMAN * 9, 0.1, 0)
    second = [text if index % 3 else None for index, text in enumerate(damaged(GERMAN * 9, 0.1, 1))]
    outputs = {"a": damaged(GERMAN * 9, 0.25, 2), "b": damaged(GERMAN * 9, 0.2, 3)}
    test = PairedTest([*outputs.items()], {kind: metric()}, [first, second], test_type="bs")
    *_, expected = test()[1].values()

    surface = METRICS[kind].counter(
        Metric(kind=kind, reference=True, word_order=word_order), language("de")
    )
    references = [[r for r in row if r is not None] for row in zip(first, second, strict=True)]
    statistics = np.array(
        [surface.statistics(texts, references) for texts in outputs.values()], float
    )
    column = Column(kind, "", kind, True, statistics[..., 0], statistics, surface.corpus_score)
    domains = ["x"] * 30 + ["y"] * 42
    ours = compare([*outputs], [column], domains, {}, "a", 1000, 12345)["systems"]
    for (system, texts), theirs in zip(outputs.items(), expected, strict=True):
        result = ours[system][kind]
        assert result["score"] == pytest.approx(theirs.score)
        assert (result["high"] - result["low"]) / 2 == pytest.approx(theirs.ci, abs=1e-3)
        assert result["p"] == pytest.approx(theirs.p_value)
        in_domain = metric().corpus_score(texts[:30], [first[:30], second[:30]])
        assert result["domains"]["x"] == pytest.approx(in_domain.score)


@pytest.mark.parametrize(
    ("target", "setting", "tokenizer"),
    [
        ("de", {}, "13a"),
        ("zh_TW", {}, "zh"),
        ("ja", {}, "ja-mecab"),
        ("ja", {"ja": "char"}, "char"),
    ],
)
def test_bleu_takes_the_tokenizer_of_the_target(target, setting, tokenizer):
    surface = METRICS["bleu"].counter(
        Metric(kind="bleu", reference=True, tokenize=setting), language(target)
    )
    surface.statistics(["a"], [["a"]])
    assert f"|tok:{tokenizer}" in surface.signature


def example(names=("tuned", "good", "same")):
    noise = np.random.default_rng(0).normal(size=50)
    noise[3] = np.nan
    kiwi = Column("kiwi", "k", "comet", True, np.array([[9], [1], [1]]) + noise)
    errors = Column("errors", "e", "metricx", False, np.array([[5], [4], [4]]) - noise)
    result = compare(names, [kiwi, errors], [None] * 50, {names[0]: ["comet"]}, names[1], 200, 0)
    return {"title": "test_set", **result}


def test_inflated_scores_are_marked_and_left_out_of_the_second_ranking():
    result = example()
    assert result["independent_autorank"] == {"tuned": 3, "good": 1, "same": 1}
    assert result["systems"]["same"]["kiwi"]["p"] == 1
    assert result["systems"]["same"]["kiwi"]["unscored"] == 1
    header, *rows = grid(result)
    assert header == ["System", "kiwi", "errors ↓", "AutoRank", "AutoRank without †"]
    assert [row[0] for row in rows for cell in row if "†" in cell] == ["tuned"]


def test_a_systems_name_stays_text_in_every_table():
    result = example(("=1+1", "a_b & 50% \\x", "<b>|c"))
    assert {row[1] for row in csv.reader(io.StringIO(tsv([result])), "excel-tab")} >= {"'=1+1"}
    assert r"a\_b \& 50\% \textbackslash{}x &" in latex([result])
    assert r"\<b\>\|c" in markdown([result])


def test_agreement_is_the_mean_spearman_correlation():
    a, b = np.random.default_rng(0).integers(0, 4, (2, 5, 8)).astype(float)
    b[0] = 1  # a pool that one metric does not order has no say
    matrix = agreement("ab", np.arange(5).repeat(8), [a.ravel(), b.ravel()])["matrix"]
    assert matrix[0][1] == pytest.approx(np.mean([spearmanr(a[i], b[i])[0] for i in range(1, 5)]))
