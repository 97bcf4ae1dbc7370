import pytest

from texts import ENGLISH, GERMAN
from winnow_mt.core.segment import Pair
from winnow_mt.corpus.blocks import Blocks, gathered
from winnow_mt.corpus.settings import Bitext
from winnow_mt.score.metrics.similarity import Similarity
from winnow_mt.score.settings import Metric
from winnow_mt.steps import read_corpus, score_pairs
from winnow_mt.steps.fetch import fetch
from winnow_mt.tables import read_settings


def test_an_interrupted_job_resumes_and_each_pair_gets_its_own_score(
    tmp_path, minilm, scorer_for, monkeypatch
):
    monkeypatch.setattr(read_corpus, "BLOCK_PAIRS", 10)
    monkeypatch.setitem(score_pairs.RANGE_PAIRS, "cpu", 4)
    pairs = [Pair(a, b) for a in ENGLISH[:4] for b in [*GERMAN[:5], ""]]
    (tmp_path / "a.tsv").write_text("".join(f"{a}\t{b}\n" for a, b, _ in pairs))
    read_corpus.read_corpus([Bitext(paths=[str(tmp_path / "a.tsv")])], "en", "de", tmp_path / "raw")
    metric = Metric(kind="similarity", model=str(minilm))
    fetch(metric.model_source, tmp_path, tmp_path / "model")

    def score(shard):
        files = tmp_path / "model", tmp_path / "store", tmp_path / shard
        score_pairs.score_pairs(tmp_path / "raw", "similarity", metric, *files, shard)
        return read_settings(tmp_path / shard)["costs"][0]

    heads = iter([Similarity.head] * 2)
    with monkeypatch.context() as patch:
        patch.setattr(Similarity, "head", lambda *given: next(heads, None)(*given))
        with pytest.raises(TypeError):  # in the third range
            score("1-of-1")
    costs = [score("1-of-2"), score("2-of-2")]
    assert [sum(cost[key] for cost in costs) for key in ("reused", "computed")] == [8, 12]

    blocks = gathered([Blocks(tmp_path / shard) for shard in ("2-of-2", "1-of-2")])
    found = [value for block in blocks for value in block["score"].to_pylist()]
    assert [value is None for value in found] == [not pair.candidate for pair in pairs]
    expected = scorer_for("similarity").score([pair for pair in pairs if pair.candidate])
    assert [value for value in found if value is not None] == pytest.approx(expected, abs=1e-5)
