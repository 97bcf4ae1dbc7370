"""The real fairseq, on a tiny architecture, through the workflow."""

import json
import shutil

import pytest
from sentencepiece import SentencePieceProcessor

from checkout import RESOURCES
from commands import call, winnow
from project import Project
from texts import trilingual
from winnow_mt import WORKFLOW
from winnow_mt.config.presets import load_config
from winnow_mt.runtime.environments import build_environment
from winnow_mt.tables import read_table
from winnow_mt.train import fairseq
from winnow_mt.train.data import Data

pytestmark = pytest.mark.full
DIRECTIONS = ("en-zh", "en-ja", "ja-zh")
SENTENCES = trilingual()
TESTED = SENTENCES[::6]
TINY = {"trainer": "fairseq", "vocabulary": 420, "layers": 1, "width": 64, "hidden_width": 128}
TINY |= {"heads": 2, "max_length": 48, "dropout": 0, "attention_dropout": 0, "batch_tokens": 1024}
TINY |= {"learning_rate": 5e-3, "warmup": 40, "validate_epochs": False, "held_out": 8}
TINY["precision"] = "float32"


@pytest.fixture(scope="module")
def python():
    return build_environment("fairseq", RESOURCES)


def write(folder, name, lines):
    (folder / name).write_text("".join(f"{line}\n" for line in lines))


def raw_project(folder, lid):
    project, overlong = Project(folder), {"en": " ", "zh": "", "ja": ""}
    for code, space in overlong.items():
        lines = [row[code] for row in SENTENCES]
        write(folder, f"raw.{code}", [*lines, lines[0], space.join(lines[:16])])
        write(folder, f"test.{code}", [row[code] for row in TESTED])
    project.config = {"cache": "cache", "corpora": {}, "testsets": {}}
    for name in DIRECTIONS:
        sides = dict(zip(("source", "target"), name.split("-"), strict=True))
        files = [[f"raw.{code}" for code in sides.values()]]
        project.config["corpora"][name] = sides | {"files": files, "lid_model": str(lid)}
        paths = {"path": f"test.{sides['source']}", "reference": f"test.{sides['target']}"}
        project.config["testsets"][name] = sides | paths | {"format": "lines"}
    return project


@pytest.fixture(scope="module")
def trained(tmp_path_factory, lid, python):
    """The `uva` preset's three NMT systems, from raw text to their scores in one command."""
    project = raw_project(tmp_path_factory.mktemp("nmt"), lid)
    for corpus in project.config["corpora"].values():
        corpus |= {"metric": "similarity", "keep": 0.95, "exclude": [], "language_id": "script"}
        corpus["segmenters"] = "fast"
    first = TINY | {"validation": []}
    project.config |= {
        "preset": "uva",
        "systems": {"mt-large": {}, "mt-large-qe": {}, "mt-large-qe-ft": {}},
        "evaluation": {"metrics": ["bleu", "chrf"]},
        "models": {
            "mt-large": first | {"max_updates": 60},
            "mt-large-qe": first | {"max_updates": 500, "save_every": 100},
            **{f"ft-{name}": {"max_updates": 5} for name in DIRECTIONS},
        },
    }
    project.run("all")
    return project


def test_it_learns_and_the_tag_chooses_the_language(trained):
    for name in DIRECTIONS:
        [comparison] = trained.read(f"_tables/{name}.json")["comparisons"]
        chrf = {system: row["chrf"]["score"] for system, row in comparison["systems"].items()}
        print(name, chrf)
        assert list(chrf) == ["mt-large", "mt-large-qe", "mt-large-qe-ft"]
        assert min(chrf["mt-large-qe"], chrf["mt-large-qe-ft"]) > 80
    for code, comma in (("zh", "，"), ("ja", "、")):
        text = (trained.folder / f"results/mt-large-qe/en-{code}/translation.txt").read_text()
        assert text.count(comma) >= text.count("！\n") == len(TESTED)
        assert " " not in text


def test_every_pair_is_accounted_for_and_the_curves_are_drawn(trained, page):
    for pairs in trained.read("_models/mt-large/summary.json")["directions"]:
        assert (pairs["read"], pairs["valid"], pairs["train_too_long"]) == (361, 8, 1)
        assert pairs["train"] + pairs["reserved"] + pairs["train_too_long"] == pairs["read"]
    curve = trained.read("_models/mt-large-qe/summary.json")["curve"]
    assert [point["update"] for point in curve] == [100, 200, 300, 400, 500]
    assert curve[-1]["loss"] < curve[0]["loss"]
    page.goto((trained.folder / "results/report.html").as_uri())
    page.get_by_role("button", name="Training").click()
    assert page.get_by_role("img", name="mt-large-qe").locator("circle").count() == 5


def test_the_data_is_what_fairseq_preprocess_writes(trained, python, tmp_path):
    results = trained.folder / "results"
    ours = results / "_models/ft-ja-zh/work/data"
    pieces = SentencePieceProcessor(str(ours / "sentencepiece.model"))
    data = Data([results / "_corpora/ja-zh/kept.parquet"], [], 8)
    for code, texts in zip(("ja", "zh"), data.validation["ja", "zh"], strict=True):
        write(tmp_path, f"valid.{code}", map(" ".join, pieces.encode(texts, out_type=str)))
    options = ["-s", "ja", "-t", "zh", "--validpref", "valid", "--destdir", "out"]
    options += ["--srcdict", ours / "dict.ja.txt", "--joined-dictionary"]
    call(python.with_name("fairseq-preprocess"), *options, folder=tmp_path)
    theirs = sorted(tmp_path.glob("out/valid.*"))
    assert len(theirs) == 4
    assert [path.read_bytes() for path in theirs] == [(ours / p.name).read_bytes() for p in theirs]


@pytest.mark.parametrize("name", ["mt-large", "mt-large-qe"])  # one unsure, and one sure
def test_beams_are_those_of_fairseq_generate(trained, python, tmp_path, name):
    from decoding import fairseq_generate

    sources = [row["en"] for row in TESTED]
    model = trained.folder / "results/_models" / name
    theirs, _ = fairseq_generate(python, model, sources, ("en", "ja"), tmp_path)
    ours = (trained.folder / f"results/{name}/en-ja/translation.txt").read_text().splitlines()
    assert sum(a != b for a, b in zip(ours, theirs, strict=True)) <= (name == "mt-large")


def test_a_trained_model_samples_and_translates_long_paragraphs(trained, cache):
    rows = SENTENCES[:40]
    write(trained.folder, "long.txt", [" ".join(row["en"] for row in rows), "", rows[0]["en"]])
    config = trained.config | {"cache": str(cache)}
    config["generators"] = {"sampled": {"model": "mt-large-qe", "samples": 8, "block": 8}}
    config["systems"] = {"best": {"generators": ["sampled"], "metrics": ["consensus"]}}
    (trained.folder / "best.json").write_text(json.dumps(config))
    options = ["--config", "best.json", "--from", "en", "--to", "zh"]
    result = winnow("translate", "long.txt", *options, folder=trained.folder)
    long, _, short = result.stdout.splitlines()
    assert sum(row["zh"] in long for row in rows) >= 32
    assert long.startswith(short)
    candidates = read_table(next(cache.glob("runs/*/results/best/*/candidates.parquet")))
    assert len(candidates) == 41 * 9
    assert len(set(candidates["text"].to_pylist())) > 45


def test_a_new_test_set_schedules_no_training(trained):
    trained.config["testsets"]["new"] = {"path": "raw.en", "source": "en", "target": "ja"}
    jobs = trained.run("all", "-n")
    del trained.config["testsets"]["new"]
    assert jobs["sample"] == 3
    assert not {"compare_pairs", "binarise", "train_nmt", "convert_nmt"} & set(jobs)


def test_a_killed_training_resumes_and_a_changed_one_does_not(tmp_path, lid, python):
    project = raw_project(tmp_path, lid)
    model = TINY | {"data": "en-zh", "max_updates": 150, "save_every": 25, "patience": 9}
    project.config["models"] = {"m": model}
    target, runs = "results/_models/m/summary.json", tmp_path / "results/_models/m/work/runs"

    def has_recorded_75():
        return any('"update": 75' in curve.read_text() for curve in runs.glob("*/curve.json"))

    assert project.kill_when(has_recorded_75, target)
    [run] = runs.glob("*/")
    shutil.copytree(run, tmp_path / "killed")

    project.run(target)
    assert "resuming" in project.last.stdout
    assert "update 25," not in project.last.stdout
    resumed = project.read("_models/m/summary.json")["curve"]
    assert [point["update"] for point in resumed] == list(range(25, 151, 25))
    assert [path.name for path in run.glob("*.pt")] == ["checkpoint_best.pt"]

    shutil.rmtree(run)
    shutil.copytree(tmp_path / "killed", run)
    model["patience"] = 8  # which changes no weight, so this is also the undisturbed run
    project.run(target)
    assert "resuming" not in project.last.stdout
    undisturbed = project.read("_models/m/summary.json")["curve"]
    assert [point["loss"] for point in undisturbed] == [point["loss"] for point in resumed]
    assert not run.exists()


def test_mt_large_has_the_published_size(python, tmp_path):
    settings = load_config({"preset": "uva"}).models["mt-large"]
    directions = [dict(zip(("source", "target"), d.split("-"), strict=True)) for d in DIRECTIONS]
    data = {"languages": ["en", "ja", "zh"], "directions": directions}
    for code in data["languages"]:
        write(tmp_path, f"dict.{code}.txt", (f"w{i} 1" for i in range(settings.vocabulary - 4)))
    layout = fairseq.batch_layout(settings.batch_tokens, settings.device_tokens, 4)
    assert layout == {"distributed-world-size": 4, "update-freq": 21, "max-tokens": 10_240}
    script = """
import fairseq_train
from fairseq import options, tasks
arguments = options.parse_args_and_arch(options.get_training_parser())
assert arguments.fp16
model = tasks.setup_task(arguments).build_model(arguments)
print(sum(p.numel() for p in model.parameters() if p.requires_grad))
"""
    options = fairseq.arguments(settings.model_dump(), data, layout, True)
    variables = {"PYTHONPATH": str(WORKFLOW / "workers"), "STAGNATION": "[null, 0]"}
    output = call(python, "-c", script, tmp_path, *options, **variables).stdout
    assert int(output.split()[-1]) == 352_722_944 + 64_003 * 1024  # 418.3M; the paper says 419M
