import json
from contextlib import nullcontext

import pytest

from loopback import chat_server, completion
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.generate.generation import BLOCK, Generation
from winnow_mt.generate.generators import open_generator
from winnow_mt.generate.prompts import LocalPrompter
from winnow_mt.generate.settings import Generator
from winnow_mt.models.hub import Snapshot
from winnow_mt.runtime.store import Store
from winnow_mt.score.metrics.esa import judge, parse_score, read_answer
from winnow_mt.text.languages import language

PROMPTS = {"errors": "List $source $translation", "score": "Rate $source <$errors>"}
LANGUAGES = language("en"), language("de")
PAIR = Pair("Yes", "Nein")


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


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>1 or 2?</think>85", "85"),
        ("<think>\nIt has a stray </think> tag.\n</think>\n\n85", "85"),
        ("1 or 2?\n</think>\n85", "85"),
        ("<think>Perhaps 85", ""),
        ('major - "<think></think>" - a stray tag', 'major - "<think></think>" - a stray tag'),
    ],
)
def test_thinking_is_no_part_of_an_answer(text, answer):
    assert read_answer({"text": text, "tokens": 1, "truncated": False}).text == answer


def served_scores(reply, store, pairs=(PAIR,), **settings):
    with chat_server(reply) as url:
        generator = Generator(engine="openai", url=url, model="m", prompt="$source", **settings)
        with open_generator("Judging", generator, LANGUAGES, store, None, None, 1) as generation:
            return list(judge(generation, PROMPTS, pairs).values())


def right_answer(question):
    """The score is 20 only if the question holds the list of errors and nothing else."""
    if "List" in question:
        return "major - all"
    return "20" if "<major - all>" in question else "99"


def thinker(style, length):
    """A judge that thinks for `length` tokens before each answer, unless told not to."""

    def reply(body, _):
        answer = right_answer(body["messages"][0]["content"])
        if body.get("chat_template_kwargs") == {"enable_thinking": False}:
            return answer
        is_cut = body["max_tokens"] <= length
        finish_reason = "length" if is_cut else "stop"
        if style == "field":
            return completion(None if is_cut else answer, finish_reason, reasoning="Is it 50?")
        thought = "<think>\nIs it 50?" if style == "inline" else "Is it 50?"
        return completion(thought if is_cut else f"{thought}\n</think>\n{answer}", finish_reason)

    return reply


@pytest.mark.parametrize(
    ("style", "length"),
    [
        *[(style, length) for style in ("field", "inline") for length in (10, 100, 3000)],
        *[("opened by the template", length) for length in (10, 100, 1000)],
    ],
)
def test_a_thinking_judge_scores(style, length, tmp_path):
    assert served_scores(thinker(style, length), tmp_path) == [20]


@pytest.mark.parametrize(
    "remedy",
    [{"max_tokens": 9000}, {"engine_args": {"chat_template_kwargs": {"enable_thinking": False}}}],
)
def test_a_judge_that_thinks_too_long_fails_until_the_advice_is_taken(remedy, tmp_path):
    with pytest.raises(WinnowError, match=r"switch that off, or raise .* max_tokens above 4096"):
        served_scores(thinker("field", 8500), tmp_path)
    assert served_scores(thinker("field", 8500), tmp_path, **remedy) == [20]


def test_a_judge_that_does_not_think_keeps_its_short_limits(tmp_path):
    """They are part of the keys of its stored answers."""
    asked = []

    def reply(body, _):
        asked.append((body["max_tokens"], body["temperature"], body["seed"]))
        return completion("and on", "length") if len(asked) < 3 else "20"

    assert served_scores(reply, tmp_path) == [20]
    assert asked == [(512, 0, 0), (24, 0, 0), (24, 0.1, 1)]


def test_a_translation_whose_review_is_filtered_stays_unscored(tmp_path):
    def reply(body, _):
        question = body["messages"][0]["content"]
        return completion(None, "content_filter") if question == "List 0 Nein" else "20"

    pairs = [Pair(str(number), "Nein") for number in range(10)]
    assert served_scores(reply, tmp_path, pairs) == [None] + [20] * 9


@pytest.mark.parametrize("opener", ["model", "template"])
def test_a_local_judge_may_think_within_its_window(opener, smollm, tmp_path):
    """The tokenizer is real, and the engine plays a model that thinks for 2,000 tokens."""
    settings = json.loads((smollm / "tokenizer_config.json").read_bytes())
    if opener == "template":
        settings["chat_template"] += "<think>\n"
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    (tmp_path / "config.json").write_text(json.dumps({"max_position_embeddings": 3000}))
    (tmp_path / "tokenizer.json").symlink_to(smollm / "tokenizer.json")
    prompter = LocalPrompter(tmp_path, "$source", None, *LANGUAGES, 1500)

    class Thinker:
        def generate(self, requests):
            for index, request in enumerate(requests):
                assert len(request.prompt) + request.max_tokens <= 3000
                [question] = prompter.tokenizer.decode([request.prompt])
                opening = "<think>" if opener == "model" else ""
                text = f"{opening}{'5' * 2000}</think>{right_answer(question)}"
                [ids] = prompter.tokenizer.encode([text])
                yield index, [[*ids, prompter.end_id][: request.max_tokens]]

    generation = Generation(
        "Judging", prompter, Store(tmp_path, {}, BLOCK), lambda: nullcontext(Thinker())
    )
    assert judge(generation, PROMPTS, [PAIR]) == {PAIR: 20}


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
