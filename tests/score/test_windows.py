from hypothesis import given
from hypothesis import strategies as st

from texts import long_pair
from winnow_mt.core.segment import Pair
from winnow_mt.core.windows import halve
from winnow_mt.text.decoding import read_lines

texts = st.text("aB。. ,\n語」", max_size=60)


@given(texts, texts, st.none() | texts)
def test_halves_hold_all_of_each_text_and_are_shorter(source, candidate, reference):
    pair = Pair(source, candidate, reference)
    for whole, first, second in zip(pair, *halve(pair), strict=True):
        if whole is not None and len(whole.strip()) > 1:
            assert "".join((first + second).split()) == "".join(whole.split())
            assert first
            assert second


def test_halves_correspond():
    first, _ = halve(long_pair(21))
    assert first.source[-6:] == first.candidate[-6:] in ("(109).", "(110).")


def test_halves_of_human_translations_mostly_correspond(data):
    """Ten NTREX lines make a paragraph, so the true correspondence of their ends is known."""
    japanese = read_lines(data / "ntrex/newstest2019-ref.jpn.txt")
    chinese = read_lines(data / "ntrex/newstest2019-ref.zho-CN.txt")
    matches = []
    for start in range(0, 1990, 10):
        sources, targets = japanese[start : start + 10], chinese[start : start + 10]
        first, _ = halve(Pair("".join(sources), "".join(targets)))
        ends = {"".join(sources[:i]).strip(): "".join(targets[:i]).strip() for i in range(10)}
        if first.source in ends:
            matches.append(ends[first.source] == first.candidate)
    assert len(matches) > 150
    assert sum(matches) / len(matches) > 0.8
