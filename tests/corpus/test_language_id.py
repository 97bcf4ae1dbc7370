"""Measured on NTREX and FLORES, which professional translators made."""

import pytest

from winnow_mt.corpus.language_id import Identifier
from winnow_mt.errors import WinnowError
from winnow_mt.text.decoding import read_lines
from winnow_mt.text.languages import language

FILES = {
    "en": ("ntrex/newstest2019-src.eng.txt", "flores200/eng_Latn.devtest"),
    "de": ("ntrex/newstest2019-ref.deu.txt", "flores200/deu_Latn.devtest"),
    "ja": ("ntrex/newstest2019-ref.jpn.txt", "flores200/jpn_Jpan.devtest"),
    "zh": ("ntrex/newstest2019-ref.zho-CN.txt", "flores200/zho_Hans.devtest"),
}


@pytest.mark.parametrize("testset", [0, 1])
@pytest.mark.parametrize("direction", ["en-zh", "en-ja", "ja-zh", "de-en"])
def test_clean_pairs_pass_and_other_languages_do_not(data, lid, direction, testset):
    texts = {code: read_lines(data / files[testset]) for code, files in FILES.items()}
    sides = {code: Identifier(language(code), "script", lid) for code in direction.split("-")}
    verdicts = [identifier.accepts(texts[code]) for code, identifier in sides.items()]
    lost = 1 - sum(map(all, zip(*verdicts, strict=True))) / len(texts["en"])
    missed = {
        (code, other): sum(identifier.accepts(texts[other])) / len(texts[other])
        for code, identifier in sides.items()
        for other in FILES.keys() - {code}
    }
    print(f"{direction}: lost {lost:.2%}, missed at most {max(missed.values()):.2%}")
    assert lost < 0.01
    assert max(missed.values()) < 0.05, missed


@pytest.mark.parametrize(
    ("code", "good", "bad"),
    [
        (
            "zh",
            ["好。", "他們在學習。", "用 iPhone 15 Pro Max 拍摄", "2019"],
            ["私は学生です。", "안녕하세요", "OK then"],
        ),
        (
            "ja",
            ["東京都知事選挙", "はい。", "ｶﾀｶﾅ", "Windows 11を使う"],
            ["这是我们的问题。", "Good morning", "Привет"],
        ),
        (
            "en",
            ["Tom ran.", "THE END OF THE ROAD", "A café in Zürich."],
            ["Das ist nicht gut.", "你好 Tom"],
        ),
        ("ru", ["Я купил iPhone вчера."], ["I bought it.", "Це моя найкраща книжка і я її люблю."]),
        ("ha", ["Ina kwana, yaya aiki?"], ["早上好"]),  # lid.176 does not know Hausa
    ],
)
def test_short_and_mixed_sentences(lid, code, good, bad):
    verdicts = Identifier(language(code), "script", lid).accepts(good + bad)
    assert verdicts == [True] * len(good) + [False] * len(bad)


def test_the_papers_method_refuses_a_language_that_the_model_lacks(lid):
    with pytest.raises(WinnowError, match="does not know Hausa"):
        Identifier(language("ha"), "fasttext", lid)
