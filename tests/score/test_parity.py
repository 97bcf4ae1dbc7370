"""The fast path against unbabel-comet and plain transformers, in float32."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from texts import ENGLISH, GERMAN, long_pair
from winnow_mt.core.segment import Pair
from winnow_mt.score.metrics import METRICS

AWKWARD = [
    Pair("今日は天気がいい。\n散歩に行こう。", "今天天气很好。\n去散步吧。"),
    Pair("Ｆｕｌｌ　width ①  and  spaces", "Emoji 🙂, {braces} and $dollars"),
    Pair(ENGLISH[0], ""),
    Pair("a", "b"),
]
POOLS = [Pair(source, candidate) for source in ENGLISH[:3] for candidate in GERMAN[:4]]


def pairs_for(kind, with_reference):
    long = long_pair({"metricx": 70, "remedy": 220}.get(kind, 28))
    longer = long_pair(60)
    overflowing = [long, Pair(longer.source, GERMAN[0]), Pair(ENGLISH[0], longer.candidate)]
    pairs = [*POOLS, *AWKWARD, *overflowing, Pair(longer.source, "")]
    if with_reference:
        references = [GERMAN[i // 4] for i in range(len(pairs) - 1)] + [longer.candidate]
        return [p._replace(reference=r) for p, r in zip(pairs, references, strict=True)]
    return pairs


@pytest.mark.parametrize(
    ("kind", "with_reference"),
    [
        ("kiwi", False),
        ("comet", True),
        ("metricx", False),
        ("metricx", True),
        ("remedy", False),
        ("remedy", True),
    ],
)
def test_matches_upstream(kind, with_reference, scorer_for, comet_python):
    scorer, pairs = scorer_for(kind, truncate=True), pairs_for(kind, with_reference)
    expected = METRICS[kind].upstream(scorer.setup, pairs, comet_python)
    assert any(t.length > scorer.limit for inputs in scorer.encode(pairs) for t in inputs)
    assert np.std(expected) > 0.01  # far above the tolerance
    np.testing.assert_allclose(scorer.score(pairs), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("kind", ["kiwi", "metricx"])
@pytest.mark.full
def test_matches_upstream_on_wmt25(kind, scorer_for, comet_python, data):
    def paragraphs(name, key):
        lines = (data / "wmt25" / name).read_text().split("\n")[:-1]
        documents = sorted(map(json.loads, lines), key=lambda record: record["doc_id"])
        return [text for record in documents for text in record[key].split("\n\n")]

    sources = paragraphs("ja-zh.jsonl", "src_text")
    pairs = list(map(Pair, sources, paragraphs("systems/Kaze-MT.jsonl", "hypothesis")))
    scorer = scorer_for(kind, truncate=True)
    if kind == "kiwi":
        assert sum(tokens.length > 512 for [tokens] in scorer.encode(pairs)) == 34
    expected = METRICS[kind].upstream(scorer.setup, pairs[::15], comet_python)
    np.testing.assert_allclose(scorer.score(pairs[::15]), expected, atol=1e-4, rtol=0)


def test_similarity_is_the_cosine_of_mean_states(scorer_for, minilm):
    tokenizer, model = AutoTokenizer.from_pretrained(minilm), AutoModel.from_pretrained(minilm)

    def embed(text):
        inputs = tokenizer(text, truncation=True, max_length=128, return_tensors="pt")
        return model(**inputs).last_hidden_state.mean(1).detach()

    pairs = [*POOLS, *AWKWARD[:1], long_pair(24)]
    expected = [torch.cosine_similarity(embed(p.source), embed(p.candidate)).item() for p in pairs]
    scores = scorer_for("similarity", truncate=True).score(pairs)
    np.testing.assert_allclose(scores, expected, atol=1e-4, rtol=0)
    assert scores[:12].reshape(3, 4).argmax(1).tolist() == [0, 1, 2]


def test_remedy_input_is_upstreams(scorer_for):
    scorer = scorer_for("remedy")
    [[tokens]] = scorer.encode([Pair("Good night.", " Gute Nacht.\n")])
    [expected] = scorer.tokenizer.encode(
        [
            "<bos><bos><start_of_turn>user\nTranslate the following English text into natural, "
            "fluent German sentence while preserving the original meaning:\nEnglish:Good night.\n"
            "German:<end_of_turn>\n<start_of_turn>model\nGute Nacht.<end_of_turn>\n"
        ]
    )
    assert [*tokens.prefix, *tokens.ids] == expected
    assert scorer.tokenizer.decode([tokens.ids])[0].startswith("Gute")


def test_metricx_input_is_upstreams(scorer_for):
    scorer = scorer_for("metricx")
    inputs = scorer.encode([Pair("Yes.", "Ja."), Pair("Yes.", "Ja.", "Doch.")])
    assert scorer.tokenizer.decode([tokens.ids for [tokens] in inputs]) == [
        "source: Yes. candidate: Ja.",
        "source: Yes. candidate: Ja. reference: Doch.",
    ]
