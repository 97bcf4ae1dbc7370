"""Options over a config, in the commands and in Python."""

import json

import pytest

from commands import winnow
from loopback import chat_server
from texts import ENGLISH, GERMAN
from winnow_mt.api import Winnow
from winnow_mt.config.options import (
    CorpusOptions,
    EvaluationOptions,
    MetricOptions,
    SystemOptions,
    configure,
    default_preset,
)
from winnow_mt.config.presets import PRESETS
from winnow_mt.errors import WinnowError

pytestmark = pytest.mark.usefixtures("workspace")
LANGUAGES = ["--from", "en", "--to", "de"]
TEXT = {"path": "en.txt", "source": "en", "target": "zh"}


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, lines in {"en.txt": ENGLISH, "de.txt": GERMAN, "test.txt": ENGLISH[:2]}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")


def config(**settings):
    with open("config.json", "w") as file:
        json.dump(settings, file)
    return ["--config", "config.json"]


@pytest.mark.parametrize(
    "settings",
    [{"samples": 0}, {"config": {"systems": {"s": {"metrics": ["similarity"]}}}}],
)
def test_select_keeps_its_metrics_and_needs_no_generator(settings):
    preset = None if "config" in settings else "demo"
    pool = ["Der Vertrag wurde gestern gekündigt.", GERMAN[0], GERMAN[0].replace("Zug", "Bus")]
    assert Winnow("en", "de", preset, **settings).select(ENGLISH[:1], [pool]) == GERMAN[:1]


def test_select_and_score_take_languages_that_the_generator_lacks():
    japanese = Winnow("en", "ja", "demo", metrics=["consensus"])
    pool = ["いいえ。", "はい、そうです。", "はい、そうだ。", "はい、そうです。"]
    assert japanese.select(["Yes, it is."], [pool]) == pool[1:2]
    assert japanese.score(["Yes."], ["はい。"], "chrf", ["はい。"]) == [100]
    with pytest.raises(WinnowError, match="cannot translate English into Japanese"):
        japanese.translate(["Yes."])


def test_select_without_a_metric_makes_no_blind_choice():
    with pytest.raises(WinnowError, match="needs metrics to choose among 2"):
        Winnow("en", "de", "demo", metrics=[]).select(["Yes."], [["Ja.", "Nein."]])


def test_clean_excludes_a_test_set_of_the_config_in_the_command_and_in_python(tmp_path):
    testsets = {"mine": {"path": "test.txt", "source": "en", "target": "de", "format": "lines"}}
    settings = {
        "testsets": testsets,
        "corpora": {"c": {"exclude": ["mine"], "checks": ["overlap"]}},
    }
    winnow("clean", "en.txt", "de.txt", *LANGUAGES, "-o", "a", *config(**settings))
    summary = Winnow("en", "de", config=settings).clean(["en.txt", "de.txt"], "b")
    assert summary["kept"] == len(ENGLISH) - 2
    for folder in "ab":
        assert (tmp_path / folder / "clean.de").read_text().splitlines() == GERMAN[2:]


def test_evaluate_takes_the_papers_preset_and_agrees_with_python(tmp_path):
    (tmp_path / "worse.txt").write_text("\n".join(text[4:] for text in GERMAN) + "\n")
    options = ["--source", "en.txt", "--reference", "de.txt", "--lines", "--metrics", "chrf,BLEU"]
    options += [*LANGUAGES, "--json", *config(preset="papers")]
    expected = json.loads(winnow("evaluate", "de.txt", "worse.txt", *options).stdout)
    systems = {"de": GERMAN, "worse": [text[4:] for text in GERMAN]}
    assert (
        Winnow("en", "de").evaluate(ENGLISH, systems, GERMAN, metrics=["chrf", "bleu"]) == expected
    )
    assert expected["de"]["chrf"]["score"] == 100 > expected["worse"]["chrf"]["score"]


def test_translate_takes_a_config_that_amends_the_demo():
    options = [*LANGUAGES, "--metrics", "consensus", *config(generators={"t5": {"samples": 2}})]
    assert "from 6 candidates" in winnow("translate", "test.txt", "--lines", *options).stderr
    assert default_preset({"generators": {"mine": {}}}) in ("cpu", "gpu")


def test_score_takes_a_judge():
    with chat_server(lambda *_: "Score: 80") as url:
        generators = {"g": {"engine": "openai", "url": url, "model": "m"}}
        settings = config(generators=generators, metrics={"j": {"kind": "esa", "generator": "g"}})
        result = winnow("score", "de.txt", "-s", "en.txt", "-m", "j", *LANGUAGES, *settings)
    assert list(map(float, result.stdout.split())) == [80] * len(ENGLISH)


def test_python_post_edits():
    wrong = "Der Vertrag wurde gestern gekündigt."

    def edit(request, _):
        return GERMAN[0] if ENGLISH[0] in request["messages"][0]["content"] else wrong

    with chat_server(edit) as url:
        editor = {"engine": "openai", "url": url, "model": "m", "samples": 0, "greedy": True}
        system = {"generators": ["editor"], "metrics": ["similarity"]}
        ours = Winnow(
            "en", "de", config={"generators": {"editor": editor}, "systems": {"s": system}}
        )
        edited = ours.post_edit([ENGLISH[0], "", ENGLISH[1]], [wrong, "", GERMAN[1]])
    assert edited == [GERMAN[0], "", GERMAN[1]]


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
@pytest.mark.parametrize(
    "options",
    [
        SystemOptions(TEXT, candidates=["a.txt"]),
        MetricOptions("Kiwi", truncate=True),
        EvaluationOptions(TEXT | {"reference": "zh.txt"}, {"a": "a.txt"}),
        CorpusOptions("en", "zh", files=[{"paths": "a.tsv"}]),
    ],
    ids=lambda options: type(options).__name__,
)
def test_any_options_fit_any_preset_and_train_nothing(preset, options):
    work = configure({"preset": preset}, options)
    assert (work.models, work.published, work.subsets) == ({}, [], {})
    assert set(work.testsets) <= {"input"}


@pytest.mark.parametrize(
    "settings",
    [
        {"systems": []},
        {"systems": {"s": 3}},
        {"generators": "t5"},
        {"systems": {"s": {"generators": 3}}},
    ],
)
def test_a_section_of_the_wrong_shape_is_named(settings):
    with pytest.raises(WinnowError, match=f"^{next(iter(settings))}"):
        configure(settings, SystemOptions(TEXT, samples=1))
