import json
import os
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright
from transformers import AutoModelForCausalLM

from cards import forget_cards, install_cards
from checkout import RESOURCES, hub, lid_model, linked_cache
from project import Project
from winnow_mt.gpu_check.shapes import gemma_shape
from winnow_mt.runtime.environments import build_environment
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.neural import Setup
from winnow_mt.text.languages import language

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # or two workers' threads would spin in wait
os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(RESOURCES / "kernels"))


def pytest_configure(config):
    """Each worker keeps to its own cores, but for the full tests, which often wait."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    if worker and config.option.markexpr != "full" and hasattr(os, "sched_setaffinity"):
        cores, count = sorted(os.sched_getaffinity(0)), int(os.environ["PYTEST_XDIST_WORKER_COUNT"])
        share = cores[int(worker.removeprefix("gw")) :: count] or cores
        os.sched_setaffinity(0, share)
        torch.set_num_threads(len(share))


def hub_fixture(name):
    return pytest.fixture(scope="session")(lambda: hub(name))


t5 = hub_fixture("google-t5/t5-small")
flan = hub_fixture("google/flan-t5-small")
smollm = hub_fixture("HuggingFaceTB/SmolLM2-135M-Instruct")
xlmr = hub_fixture("FacebookAI/xlm-roberta-base")
minilm = hub_fixture("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")


@pytest.fixture(scope="session")
def data():
    if "WINNOW_TEST_DATA" not in os.environ:
        pytest.skip("WINNOW_TEST_DATA is not set")
    return Path(os.environ["WINNOW_TEST_DATA"])


@pytest.fixture(scope="session")
def lid():
    return lid_model()


@pytest.fixture
def cache(tmp_path):
    return linked_cache(tmp_path / "cache")


@pytest.fixture
def workspace(tmp_path, cache, monkeypatch):
    """The working directory and the cache of commands."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WINNOW_CACHE", str(cache))


@pytest.fixture
def cards(tmp_path, monkeypatch):
    """A function that makes nvidia-smi list some cards, and a driver."""
    yield partial(install_cards, tmp_path / "tools", monkeypatch)
    forget_cards()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def comet_python():
    return build_environment("comet", RESOURCES)


@pytest.fixture(scope="session")
def standin(request, tmp_path_factory):
    """A function from a metric's kind to the folder of a checkpoint, built on first use."""
    import standins

    root, get = tmp_path_factory.getbasetemp(), request.getfixturevalue
    root = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "standins"

    def build(kind, folder):
        if kind == "metricx":
            standins.metricx(folder, None, flan=get("flan"))
            for name in ("spiece.model", "tokenizer_config.json"):  # mT5 has no tokenizer.json
                shutil.copy(get("flan") / name, folder)
        elif kind == "remedy":
            # Large logits and a low cap, so that soft-capping changes the scores.
            capped = {"initializer_range": 0.2, "attn_logit_softcapping": 3.0}
            shape = gemma_shape(64, 128, 4, 3, 16)
            standins.remedy(folder, get("xlmr"), shape, shard_size="10MB", **capped)
        else:
            standins.comet(kind, folder, get("xlmr"), get("comet_python"))

    def shared(kind):
        if kind == "similarity":
            return get("minilm")
        with FileLock(root / f"{kind}.lock"):
            if not (root / kind).exists():
                build(kind, root / kind)
        return root / kind

    return shared


@pytest.fixture(scope="session")
def setup_for(standin, xlmr):
    def setup(kind, folder=None, dtype=torch.float32, **settings):
        folder = folder or standin(kind)
        tokenizer = xlmr if kind in ("kiwi", "comet") else standin(kind)
        languages = language("en"), language("de")
        return Setup(folder, tokenizer, *languages, torch.device("cpu"), dtype, **settings)

    return setup


@pytest.fixture(scope="session")
def scorer_for(setup_for):
    return lambda kind, **settings: METRICS[kind].scorer(setup_for(kind, **settings))


@pytest.fixture
def page():
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(offline=True)
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request",
            lambda request: request.url.endswith("report.html") or trouble.append(request),
        )
        yield page
        assert not trouble


@pytest.fixture(scope="session")
def base(smollm, tmp_path_factory):
    """SmolLM2 without its chat template, as a base model such as LLaMA 2 comes."""
    folder = tmp_path_factory.mktemp("base")
    for file in smollm.iterdir():
        (folder / file.name).symlink_to(file)
    settings = json.loads((smollm / "tokenizer_config.json").read_text())
    del settings["chat_template"]
    (folder / "tokenizer_config.json").unlink()
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return folder


@pytest.fixture(scope="session")
def shallow(base, tmp_path_factory):
    """Its first two layers, for tests that need no translation."""
    folder = tmp_path_factory.mktemp("shallow")
    model = AutoModelForCausalLM.from_pretrained(base, num_hidden_layers=2, dtype=torch.float32)
    model.save_pretrained(folder)
    for file in base.glob("tokenizer*"):
        shutil.copy(file, folder)
    return folder
