"""The steps of cleaning, against a slow reference that follows the paper line by line."""

import random
import subprocess
import unicodedata
from collections import Counter, defaultdict

import fasttext
import fugashi
import jieba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from winnow_mt.corpus.characters import clean_characters
from winnow_mt.corpus.quality import drawn, good_enough
from winnow_mt.corpus.segmenters import segmenter
from winnow_mt.corpus.settings import Bitext, Cleaning
from winnow_mt.errors import WinnowError
from winnow_mt.steps import read_corpus as reading
from winnow_mt.steps.check_pairs import check_pairs
from winnow_mt.steps.compare_pairs import compare_pairs
from winnow_mt.tables import read_table
from winnow_mt.text.languages import language

ESCAPES = (
    "&bar; | &#124; | &lt; < &gt; > &bra; [ &ket; ] &quot; \" &apos; ' &#91; [ &#93; ] &amp; &"
)
AWKWARD = "a好 \t\r\0\x85\u200d\u2028\u3000\u0301"


def plainly_cleaned(text):
    words = ESCAPES.split()
    for entity, character in zip(words[::2], words[1::2], strict=True):
        text = text.replace(entity, character)
    text = "".join(
        " " if unicodedata.category(c) in ("Cc", "Cf", "Co", "Cn", "Zl", "Zp") else c for c in text
    )
    return unicodedata.normalize("NFC", " ".join(filter(None, text.split(" "))).strip())


def reference(pairs, codes, lid):
    """Each pair's text and reason, with the paper's tools."""
    model, mecab, moses = fasttext.load_model(str(lid)), fugashi.Tagger(), MosesTokenizer("en")
    segment = {
        "en": lambda text: moses.tokenize(text, escape=False),
        "zh": lambda text: " ".join(jieba.cut(text)).split(),
        "ja": lambda text: " ".join(word.surface for word in mecab(text)).split(),
    }
    rows, seen = [], set()
    for raw in pairs:
        pair = tuple(map(plainly_cleaned, raw))
        a, b = (segment[code](text) for code, text in zip(codes, pair, strict=True))
        shared = sum(min(a.count(word), b.count(word)) for word in set(a))
        if not all(pair):
            reason = "empty"
        elif len(a) > 256 or len(b) > 256:
            reason = "length"
        elif pair[0] == pair[1] or (shared / len(a) > 0.75 and shared / len(b) > 0.75):
            reason = "identical"
        elif len(a) / len(b) > 3 or len(b) / len(a) > 3:
            reason = "ratio"
        elif pair in seen:
            reason = "duplicate"
        elif [labels[0][9:] for labels in model.predict(list(pair))[0]] != codes:
            reason = "language"
        else:
            reason = None
        seen.add(pair)
        rows.append([*pair, reason])
    targets, sources = defaultdict(set), defaultdict(set)
    for source, target, reason in rows:
        if reason is None:
            targets[source].add(target)
            sources[target].add(source)
    for row in rows:
        if row[2] is None and len(targets[row[0]]) > 1:
            row[2] = "one_to_many"
        elif row[2] is None and len(sources[row[1]]) > 1:
            row[2] = "many_to_one"
    return rows


def clean(folder, files, codes, lid, shards=1, threads=1, exclude=(), **settings):
    cleaning = Cleaning(**settings)
    reading.read_corpus([Bitext(paths=list(map(str, f))) for f in files], *codes, folder / "raw")
    checked = [folder / f"checked[{number}]" for number in range(shards)]
    for number, path in enumerate(checked, 1):
        check_pairs(folder / "raw", cleaning, path, f"{number}-of-{shards}", lid, threads=threads)
    compare_pairs(checked[::-1], [], list(exclude), folder / "cleaned", cleaning.checks)
    return read_table(folder / "cleaned")


def decisions(table):
    return [[row["source"], row["target"], row["reason"]] for row in table.to_pylist()]


def lines(path):
    return path.read_bytes().decode().removesuffix("\n").split("\n")


def write(folder, pairs):
    paths = folder / "a.source", folder / "a.target"
    for path, side in zip(paths, zip(*pairs, strict=True), strict=True):
        path.write_bytes("".join(text + "\n" for text in side).encode())
    return [paths]


@pytest.mark.parametrize("direction", ["en-zh", "en-ja", "ja-zh"])
def test_decisions_on_real_corpora_are_the_references(data, lid, tmp_path, direction):
    codes, folder = direction.split("-"), data / "parallel" / direction
    files = list(zip(*(sorted(folder.glob(f"*.{code}")) for code in codes), strict=True))
    pairs = [pair for paths in files for pair in zip(*map(lines, paths), strict=True)]
    expected = reference(pairs, codes, lid)
    assert len(Counter(row[2] for row in expected)) >= 6

    paper = clean(tmp_path, files, codes, lid, 2, segmenters="paper", language_id="fasttext")
    assert decisions(paper) == expected
    fast = clean(tmp_path, files, codes, lid, language_id="fasttext")
    differing = sum(a != b for a, b in zip(decisions(fast), expected, strict=True))
    print(f"{direction}: the fast segmenters decide {differing} of {len(pairs)} otherwise")
    assert differing < 0.002 * len(pairs)


def test_shards_and_cores_change_nothing(lid, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_PAIRS", 16)
    draw = random.Random(0).randrange
    numbers = [(n, n if draw(9) else draw(150)) for n in (draw(150) for _ in range(200))]
    pairs = [(f"This is house number {a}.", f"这是{b}号房子。") for a, b in numbers]
    files, codes = write(tmp_path, pairs), ["en", "zh"]
    whole = clean(tmp_path, files, codes, lid, language_id="fasttext")
    assert decisions(whole) == reference(pairs, codes, lid)
    assert {"duplicate", "one_to_many", "many_to_one"} < set(whole["reason"].to_pylist())
    assert whole["line"].to_pylist() == list(range(1, 201))
    for shards, threads in ((3, 1), (14, 1), (1, 2)):
        assert clean(tmp_path, files, codes, lid, shards, threads, language_id="fasttext") == whole


def test_the_limits_are_strict_and_each_check_has_a_switch(tmp_path):
    def words(letter, count):
        return " ".join(f"{letter}{i}" for i in range(count))

    cases = [
        (words("a", 256), words("b", 256), None),
        (words("c", 257), words("d", 256), "length"),
        (words("e", 2), words("f", 6), None),
        (words("g", 7), words("h", 2), "ratio"),
        ("i j k l", "i j k m", None),
        ("n o p q r", "q p o n s", "identical"),
        ("t t t t", "t u v w", None),
        (" \u200b\u3000", "x", "empty"),
    ]
    files, codes = write(tmp_path, [case[:2] for case in cases]), ["en", "de"]
    table = clean(tmp_path, files, codes, None, checks=["length", "identical", "ratio"])
    assert table["reason"].to_pylist() == [case[2] for case in cases]
    assert clean(tmp_path, files, codes, None, checks=[])["reason"].null_count == len(cases) - 1


def test_overlap_ignores_case_and_punctuation_and_finds_a_paragraphs_sentences(tmp_path):
    held_out = tmp_path / "test.txt"
    held_out.write_text("It rained all day. We stayed at home.\n...\nA &amp; B\t甲和乙\n")
    pairs = [("we stayed at home !", "a b"), ("c d", "甲和乙。"), ("It rained.", "e"), ("?!", "f")]
    files = write(tmp_path, pairs)
    table = clean(tmp_path, files, ["en", "zh"], None, exclude=[held_out], checks=["overlap"])
    assert table["reason"].to_pylist() == ["overlap", "overlap", None, None]


@given(st.lists(st.sampled_from([*ESCAPES.split(), "amp;", "lt;", "&#10;", *AWKWARD])))
def test_characters_are_cleaned_as_by_one_substitution_after_another(pieces):
    assert clean_characters("".join(pieces)) == plainly_cleaned("".join(pieces))


def test_non_printing_characters_are_those_of_perl():
    text = "".join(f"a{chr(code)}" for code in (*range(11, 0x370), *range(0x2000, 0x2028))) + "a"
    script = ["perl", "-CS", "-pe", r"s/\p{C}/ /g"]
    by_perl = subprocess.run(script, input=text.encode(), capture_output=True, check=True).stdout
    assert clean_characters(text) == unicodedata.normalize("NFC", by_perl.decode())


def test_other_scripts_keep_their_words():
    assert clean_characters("می\u200cخواهم\u200b", keeps_joiners=True) == "می\u200cخواهم"
    words = segmenter(language("hi"), False, None)("मैं हिन्दी बोलता हूँ।")
    assert words == ["मैं", "हिन्दी", "बोलता", "हूँ", "।"]
    assert 5 < len(segmenter(language("th"), True, None)("ฉันชอบกินข้าวผัดกับไข่ดาวทุกวัน")) < 10


def test_a_wrong_kytea_model_is_named(tmp_path):
    (tmp_path / "model").write_text("not a model\n")
    with pytest.raises(WinnowError, match="not a binary KyTea model"):
        segmenter(language("ja"), True, tmp_path / "model")


@given(st.lists(st.integers(0, 5), max_size=30), st.booleans(), st.floats(0.01, 1))
def test_a_share_is_the_head_of_a_stable_sort(values, higher_is_better, share):
    chosen, _ = good_enough(np.array(values, np.float32), higher_is_better, None, share)
    order = sorted(range(len(values)), key=values.__getitem__, reverse=higher_is_better)
    assert np.flatnonzero(chosen).tolist() == sorted(order[: round(len(values) * share)])


def test_a_threshold_keeps_its_own_value_in_either_direction():
    scores = np.array([0.64, 0.65, 0.66], np.float32)
    assert good_enough(scores, True, 0.65, None)[0].tolist() == [False, True, True]
    assert good_enough(scores, False, 0.65, None)[0].tolist() == [True, True, False]


def test_subsets_are_seeded_and_nested():
    candidates = np.arange(1000) % 2 == 0
    small, large = drawn(candidates, 50, 0), drawn(candidates, 200, 0)
    assert (small.sum(), large.sum(), (small & large & candidates).sum()) == (50, 200, 50)
    assert (drawn(candidates, 50, 1) & small).sum() < 20
    assert (drawn(candidates, 900, 0) == candidates).all()
