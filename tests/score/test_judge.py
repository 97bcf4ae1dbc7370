import pytest

from winnow_mt.config.schema import Generator
from winnow_mt.errors import WinnowError
from winnow_mt.generate.generators import open_generator
from winnow_mt.languages import language
from winnow_mt.models import Snapshot
from winnow_mt.score import Pair
from winnow_mt.score.judge import judge, parse_score


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("85", 85),
        ("**Score: 70/100**.", 70),
        ("66.5 out of 100", 66.5),
        ("0", 0),
        ("between 60 and 70", None),
        ("101", None),
        ("-5", None),
        ("good", None),
    ],
)
def test_parse_score(answer, score):
    assert parse_score(answer) == score


def test_a_local_model_judges_in_two_steps(smollm, tmp_path):
    """So small a model cannot judge, but it can be told which number to say."""
    prompts = {"errors": "Is '$translation' German?", "score": "Repeat this number: $source"}
    generator = Generator(engine="transformers", model="smol", prompt="$source", max_tokens=24)
    snapshot = {"name": "smol", "revision": "1", "tokenizer_revision": "1"}
    languages = language("en"), language("de")
    files = tmp_path, Snapshot(folder=str(smollm), tokenizer=str(smollm), **snapshot), None
    with open_generator("Judging", generator, languages, *files, 2) as generation:
        scores = judge(generation, prompts, [Pair("75", "Ja"), Pair("40", "")])
        assert list(scores.values()) == [75, 0]
        with pytest.raises(WinnowError, match="too long for the judge"):
            judge(generation, prompts, [Pair("75", "Ja " * 9000)])
