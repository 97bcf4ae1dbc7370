import json
import re
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from texts import ENGLISH, GERMAN
from winnow_mt.core.scores import Scores
from winnow_mt.core.segment import Segment
from winnow_mt.select.alignment import align
from winnow_mt.select.checks import CHECKS
from winnow_mt.select.fusion import fuse
from winnow_mt.select.pools import pooled, whole_hypotheses
from winnow_mt.select.splices import sentence_pools, with_splices
from winnow_mt.text.decoding import read_lines
from winnow_mt.text.languages import language

# Model-written, like ENGLISH[:4], which they translate. Each has a word to vary.
TARGETS = {
    "de": [text[:-1].replace(" ", " {} ", 1) for text in GERMAN[:4]],
    "zh": [
        "火车{}七点出发",
        "我姐姐{}住在海边的房子里",
        "我们{}买了面包、奶酪和苹果",
        "博物馆{}星期一不开门",
    ],
    "ja": [
        "電車は{}七時に出る",
        "姉は{}海辺の家に住んでいる",
        "{}パンとチーズとりんごを買った",
        "博物館は{}月曜が休みだ",
    ],
}
WORDS = {"de": ["gute", "böse"], "zh": ["好", "坏"], "ja": ["良", "悪"]}
SOURCE = " ".join(ENGLISH[:4])


def paragraph(code, choices, ends="...."):
    """A choice is a word's number, or None to drop the sentence; an end is a stop or a comma."""
    marks = {".": ". ", ",": ", "} if code == "de" else {".": "。", ",": "，"}
    sentences = zip(TARGETS[code], choices, ends, strict=True)
    return "".join(
        text.format(WORDS[code][choice]) + marks[end]
        for text, choice, end in sentences
        if choice is not None
    ).strip()


def select(code, texts, score):
    languages = language("en"), language(code)
    origin = whole_hypotheses("given", [0] * len(texts), [SOURCE] * len(texts), texts)
    segments = {0: Segment(SOURCE)}
    [pool] = pooled([origin], segments, languages, CHECKS)

    def rank(table):
        scores = np.array([score(text) for text in table["text"].to_pylist()], float)
        return fuse(table, {"m": Scores(scores, True)}, {"m": 1})

    ranked = rank(
        with_splices(pool, rank(sentence_pools(pool)), ["m"], segments, languages, CHECKS)
    )
    return ranked.to_pylist(), ranked.filter(ranked["selected"]).to_pylist()[0]


@pytest.mark.parametrize("code", TARGETS)
def test_the_best_sentences_make_the_winner(code):
    texts = [paragraph(code, [0, 1, 0, 1]), paragraph(code, [1, 0, 1, 0])]
    _, winner = select(code, texts, lambda text: text.count(WORDS[code][0]))
    assert winner["text"] == paragraph(code, [0, 0, 0, 0])
    assert (winner["origin"], winner["donors"], winner["candidate"]) == ("splice", [0, 1, 0, 1], 2)


def test_a_splice_that_is_worse_as_a_whole_loses():
    texts = [paragraph("zh", [0, 1, 0, 1]), paragraph("zh", [1, 0, 1, 0])]
    rows, winner = select("zh", texts, lambda text: text.count("好") % 4)
    assert (rows[-1]["origin"], winner["origin"]) == ("splice", "given")


choices = st.lists(st.sampled_from([0, 1, 0, 1, None]), min_size=4, max_size=4)
ends = st.text("..,", min_size=3, max_size=3).map(lambda marks: marks + ".")


@given(st.sampled_from(list(TARGETS)), st.lists(st.tuples(choices, ends), min_size=1, max_size=5))
def test_dropped_and_merged_sentences_never_reach_a_splice(code, damaged):
    texts = [paragraph(code, *own) for own in damaged] + [paragraph(code, [1] * 4)]
    slots = align(SOURCE, [text for text in texts if text])
    for slot, template in zip(slots, TARGETS[code], strict=bool(slots)):
        stretches = {text[:-1] for text in slot.texts.values()}
        assert stretches <= {template.format(word) for word in WORDS[code]}


@pytest.mark.parametrize(
    "other",
    [
        "火车七点出发，我姐姐。住在海边的房子里。",  # a clause has moved
        "火车七点出发。我姐姐住在海边的房子里。火车七点出发。",
        "“列车七点出发。姐姐住在海边的屋子里。”",  # half a quotation would be left
        "火车七点出发。\n我姐姐住在海边的房子里。",
    ],
)
def test_a_candidate_that_does_not_align_gives_no_sentence(other):
    sound = [
        "火车在七点出发。我姐姐住在海边的房子里。",
        "火车七点就出发。我姐姐住在海边的房子里面。",
    ]
    slots = align(" ".join(ENGLISH[:2]), [*sound, other])
    assert [list(slot.texts) for slot in slots] == [sound, sound]


def test_a_paragraph_that_no_candidate_divides_alike_is_left_alone():
    texts = [paragraph("ja", [0] * 4, ",..."), paragraph("ja", [1] * 4, ".,..")]
    rows, _ = select("ja", texts, len)
    assert [row["text"] for row in rows] == texts
    assert pa.Table.from_pylist(rows)["donors"].null_count == 2


def test_stretches_end_where_real_systems_ended_their_segments(data):
    """Five segments, each translated alone, are joined; their seams are then known."""

    def letters(text):
        return len(re.findall(r"\w", text))

    rows = list(map(json.loads, read_lines(data / "human-scores/wmt22-en-zh-mqm.jsonl")))
    right = wrong = 0
    for start in range(900, 1800, 5):
        group = rows[start : start + 5]
        seams = list(accumulate(letters(row["src"]) for row in group))
        systems = [{c["system"]: c["mt"].strip() for c in row["candidates"]} for row in group]
        segments = {
            "".join(own): own for own in ([s[name] for s in systems] for name in systems[0])
        }
        slots = align(" ".join(row["src"] for row in group), list(segments))
        for slot, end in zip(slots, accumulate(letters(s.source) for s in slots), strict=True):
            for text, stretch in slot.texts.items() if end in seams else ():
                seam = sum(map(letters, segments[text][: seams.index(end) + 1]))
                before = "".join(re.findall(r"\w", text))[:seam]
                is_right = before.endswith("".join(re.findall(r"\w", stretch)))
                right, wrong = right + is_right, wrong + (not is_right)
    print(f"{wrong} of {right + wrong} stretches end elsewhere")
    assert right > 7000
    assert wrong < 0.003 * right
