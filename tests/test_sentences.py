import pytest
from hypothesis import given
from hypothesis import strategies as st

from winnow_mt.text.sentences import divide, middle_break, rewrap, sentence_breaks, unwrap

WRAPPED = "The committee met on a rainy Tuesday to talk about\nthe budget. It agreed.\nThe end"
texts = st.text("aB1.!。 ,\n\t語」", min_size=2, max_size=80).map(str.strip)


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rains.", "Does it?", '"Yes!"', "Good."],
        ["Dr. Smith of the U.S. Navy paid $3.50 on Jan. 5, e.g. for tea.", "He left."],
        ["Am 3. Mai kam er.", "Wir gingen."],
        ["「はい。」と言った。", "本当ですか？", "他说：“好。”", "走吧。"],
        ["यह घर है।", "वह पेड़ है।"],
    ],
)
def test_sentences(sentences):
    text = ("" if "。" in sentences[0] else " ").join(sentences)
    assert [piece for _, piece in divide(text, sentence_breaks(text))] == sentences


@given(texts)
def test_pieces_are_not_empty_and_make_up_the_text(text):
    if len(text) > 1:
        for spans in (sentence_breaks(text), [middle_break(text)]):
            pieces = divide(text, spans)
            assert "".join(gap + piece for gap, piece in pieces) == text
            assert all(
                piece and piece == piece.strip() and not gap.strip() for gap, piece in pieces
            )


def test_a_wrapped_sentence_is_joined_and_wrapped_again():
    assert unwrap(WRAPPED) == WRAPPED.replace("about\n", "about ")
    assert unwrap("apples\npears") == "apples\npears"
    german = "Der Ausschuss sprach an einem Regentag über den Haushalt. Er stimmte zu.\nEnde"
    assert rewrap(german, WRAPPED) == german.replace("Haushalt. ", "Haushalt.\n")
    assert rewrap("委员会在下雨的星期二讨论预算。\n完", WRAPPED).count("\n") == 2
