import json
from itertools import permutations

import pytest

from winnow_mt.core.segment import Segment
from winnow_mt.select.checks import CHECKS, Checker
from winnow_mt.text.decoding import read_lines
from winnow_mt.text.languages import language

EN = "The weather is very nice today, so we are going to the park."
DE = "Das Wetter ist heute sehr schön, also gehen wir in den Park."
JA = "今日は天気がとても良いので、公園へ行きます。"
ZH = "今天天气很好，所以我们去公园。"


def flaw(pair, source, text, is_truncated=False):
    return Checker(Segment(source), tuple(map(language, pair.split("-"))), CHECKS).flaw(
        text, is_truncated
    )


@pytest.mark.parametrize(
    ("expected", "pair", "source", "text"),
    [
        ("empty", "en-de", EN, " "),
        ("copy", "en-de", EN, EN),
        ("copy", "en-de", EN, EN.upper()),
        ("copy", "en-de", EN, f"{EN} {DE}"),
        ("copy", "en-de", "Thank you", "Thank you."),
        ("copy", "ja-zh", JA, JA),
        ("copy", "zh-ja", ZH, ZH),
        ("copy", "zh-en", ZH, ZH),
        ("script", "ja-zh", JA, EN),
        ("script", "en-zh", EN, JA),
        ("script", "en-zh", EN, DE),
        ("script", "en-ja", EN, ZH),
        ("script", "en-de", EN, "Сегодня очень хорошая погода."),
        ("script", "en-zh_CN", EN, "今天天氣很好，所以我們去公園。"),
        ("script", "en-zh_TW", EN, ZH),
        ("marker", "en-de", EN, DE + "<|im_end|>"),
        ("marker", "ja-zh", JA, "<start_of_turn>model\n" + ZH),
        ("marker", "en-de", EN, DE + "\nHuman: Danke"),
        ("marker", "en-de", EN, "Assistant: " + DE),
        ("marker", "en-de", EN, "[/INST] " + DE),
        ("loop", "en-de", EN, "Das Wetter ist " + "sehr " * 12 + "schön."),
        ("loop", "en-de", EN, " ".join([DE] * 3)),
        ("loop", "ja-zh", JA, "今天天气" + "很好，" * 10),
        ("loop", "ja-zh", JA, ZH + "！" * 40),
        ("commentary", "en-de", EN, "Here is the translation: " + DE),
        ("commentary", "en-de", EN, "Sure! Here's the German translation.\n" + DE),
        ("commentary", "en-de", EN, "Übersetzung: " + DE),
        ("commentary", "en-de", EN, "German: " + DE),
        ("commentary", "en-de", EN, DE + " (Note: I kept the tone informal.)"),
        ("commentary", "en-de", EN, DE + "\nAnmerkung: Der Ton ist locker."),
        ("commentary", "ja-zh", JA, "以下是中文翻译：\n" + ZH),
        ("commentary", "ja-zh", JA, "译文：" + ZH),
        ("commentary", "ja-zh", JA, ZH + "（注：原文语气较为随意）"),
        ("commentary", "en-ja", EN, JA + "（訳注：口語的な表現です）"),
        ("line_breaks", "ja-zh", f"{JA}\n{JA}", ZH + ZH),
    ],
)
def test_junk_is_found(expected, pair, source, text):
    assert flaw(pair, source, text) == expected


def test_a_candidate_cut_at_the_limit_is_junk():
    assert flaw("en-de", EN, DE, is_truncated=True) == "truncated"


@pytest.mark.parametrize(
    ("pair", "source", "text"),
    [
        ("en-de", EN, DE),
        ("ja-zh", JA, ZH),
        ("zh-ja", ZH, JA),
        ("en-zh", "https://example.org/the/long-way?q=1", None),
        ("en-zh", "info@example.org", None),
        ("en-zh", "12,345.67", None),
        ("en-zh", "@user12 #hashtag", None),
        ("en-de", "Ludwig van Beethoven", None),
        ("en-ja", "Microsoft Windows 11", None),
        ("ja-zh", "山本周五郎", None),
        ("zh-ja", "国立国会図書館", None),
        ("ja-zh", "アップル", "Apple"),
        (
            "ja-zh",
            "「サザエさん」は長く続いている漫画です。",
            "《サザエさん》是一部连载多年的长篇漫画。",
        ),
        ("en-zh", "Run git rebase --onto main first.", "先运行 git rebase --onto main。"),
        ("en-de", "Use <s> for struck text.", "Nutze <s> für gestrichenen Text."),
        ("en-de", "No" + ", no" * 12 + "!", "Nein" + ", nein" * 13 + "!"),
        ("en-de", "Note: doors close at six.", "Hinweis: Die Türen schließen um sechs."),
        ("en-de", "Here is my translation of it.", "Hier ist meine Übersetzung davon."),
        ("de-en", "Nutzer: Guten Tag", "User: Good day"),
    ],
)
def test_sound_text_is_spared(pair, source, text):
    assert flaw(pair, source, text or source) is None


def human_translations(data):
    for name in ("en-de.refA", "en-de.refB", "en-ja.refA", "en-zh.refA", "ja-zh.refA"):
        sides = (f"wmt24/sources/{name[:5]}.txt", f"wmt24/references/{name}.txt")
        yield name, name[:5], [read_lines(data / side)[1:] for side in sides]
    ntrex = {"en": "src.eng", "de": "ref.deu", "ja": "ref.jpn", "zh": "ref.zho-CN"}
    flores = {"en": "eng_Latn", "de": "deu_Latn", "ja": "jpn_Jpan", "zh": "zho_Hans"}
    for pair in permutations(ntrex, 2):
        paths = [data / f"ntrex/newstest2019-{ntrex[code]}.txt" for code in pair]
        yield "NTREX", "-".join(pair), map(read_lines, paths)
        paths = [data / f"flores200/{flores[code]}.devtest" for code in pair]
        yield "FLORES", "-".join(pair), map(read_lines, paths)
    documents = list(map(json.loads, read_lines(data / "wmt25/ja-zh.jsonl")))
    texts = [d["src_text"] for d in documents], [d["refs"]["refA"]["ref"] for d in documents]
    yield "WMT25", "ja-zh_CN", ["\n\n".join(side).split("\n\n") for side in texts]
    rows = list(map(json.loads, read_lines(data / "human-scores/wmt22-en-zh-mqm.jsonl")))
    yield "WMT22", "en-zh", [[row[key] for row in rows] for key in ("src", "ref")]


def test_false_alarms_on_human_references_are_rare(data):
    alarms = total = 0
    for name, pair, sides in human_translations(data):
        flaws = [flaw(pair, s.strip(), t.strip()) for s, t in zip(*sides, strict=True)]
        count = len(flaws) - flaws.count(None)
        assert count / len(flaws) < 0.005, (name, pair)
        alarms, total = alarms + count, total + len(flaws)
    print(f"{alarms} false alarms in {total} references")
