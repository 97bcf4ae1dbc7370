"""Each scorer against its float32 self and against transformers, and its speed."""

import gc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from winnow_mt.errors import Unavailable
from winnow_mt.gpu_check import shapes, standins
from winnow_mt.gpu_check.peer import Peer
from winnow_mt.gpu_check.shapes import Shape
from winnow_mt.gpu_check.trial import Trial, require
from winnow_mt.gpu_check.workload import pairs_per_second, pools
from winnow_mt.models.devices import resolve_dtype
from winnow_mt.score.comet_models import unbabel_scores
from winnow_mt.score.kinds import NeuralMetric
from winnow_mt.score.metrics import METRICS, kiwi
from winnow_mt.score.neural import Setup
from winnow_mt.text.languages import language

# A vector's distance from its float32 self, as a share of its distance from the other inputs'.
# Rounding stays far below this, and a wrong mask or position comes near 1.
MAX_ERROR = 0.25
WORKING_GIGABYTES = 5  # for the embeddings and a batch
TIMED_SECONDS = 4


class Model(NamedTuple):
    title: str
    write: Callable[[Path, Shape], None]
    shape: Shape
    tiny_shape: Shape
    layer_gigabytes: float  # in float32
    pool_size: int  # for timing


MODELS = {
    "kiwi": Model("XLM-R large", standins.kiwi, shapes.XLM_R_LARGE, shapes.TINY_BERT, 0.05, 512),
    "comet": Model("XLM-R large", standins.comet, shapes.XLM_R_LARGE, shapes.TINY_BERT, 0.05, 512),
    "similarity": Model("MiniLM", standins.similarity, shapes.MINILM, shapes.TINY_BERT, 0.01, 512),
    "metricx": Model("mT5-XXL", standins.metricx, shapes.MT5_XXL, shapes.TINY_MT5, 1.81, 64),
    "remedy": Model("Gemma 2 9B", standins.remedy, shapes.GEMMA_9B, shapes.TINY_GEMMA, 0.79, 64),
}


def write_model(trial: Trial, kind: str, max_layers: int = 100) -> Setup:
    """Write a stand-in with as many of its layers as the card holds in float32."""
    model = MODELS[kind]
    shape = model.tiny_shape
    if trial.on_gpu:
        key = "num_layers" if "num_layers" in model.shape else "num_hidden_layers"
        room = 0.9 * torch.cuda.mem_get_info(trial.device)[0] / 1e9 - WORKING_GIGABYTES
        layers = min(model.shape[key], max_layers, int(room / model.layer_gigabytes))
        if layers < 2:
            raise Unavailable(f"The card has too little free memory for layers of {model.title}")
        shape = model.shape | {key: layers}
        trial.say(f"{model.title}, with {layers} of its {model.shape[key]} layers")
    model.write(trial.folder, shape)
    languages = language("ja"), language("zh")
    return Setup(trial.folder, trial.folder, *languages, trial.device, torch.float32)


def release() -> None:
    gc.collect()
    torch.cuda.empty_cache()


@torch.inference_mode()
def check_scorer(trial: Trial) -> None:
    kind, setup = METRICS[trial.name], write_model(trial, trial.name)
    has_references = False not in kind.reference
    assert isinstance(kind, NeuralMetric)
    half = getattr(torch, kind.half)
    if trial.on_gpu:
        half = resolve_dtype("auto", trial.device, trial.folder, kind.half)
    else:
        torch.backends.mkldnn.enabled = False  # type: ignore[assignment]  # products as on a GPU

    scorer: Any = kind.scorer.load(setup)
    encoded = scorer.encode(pools(6, has_references))
    inputs = sorted({t for each in encoded for t in each}, key=lambda t: (-t.length, t))
    exact = scorer.embed(inputs).cpu()
    del scorer
    release()

    def measure(label: str, embed: Callable[..., Tensor], score: Callable[..., object]) -> float:
        error = _relative_error(embed(inputs).cpu(), exact)
        require(error < MAX_ERROR, f"{label} differs from Winnow in float32 by {error:.0%}")
        size, seconds = (MODELS[trial.name].pool_size, TIMED_SECONDS) if trial.on_gpu else (4, 0)
        rate = pairs_per_second(score, size, has_references, seconds)
        trial.say(f"{label}, {half}: {rate:,.0f} pairs/s; {error:.1%} from float32")
        return rate

    scorer = kind.scorer.load(replace(setup, dtype=half))
    scorer.may_compile = False  # a long job compiles by itself
    best = measure("Winnow", scorer.embed, scorer.score)
    scorer.kernels.is_compiling = True
    best = max(best, measure("Winnow, compiled", scorer.embed, scorer.score))
    if scorer.kernels.failure:
        trial.say(f"Compiling failed, which costs only speed: {scorer.kernels.failure}")

    scorer.model = scorer.encoder = None  # the two copies of a model may not fit together
    release()
    peer = Peer(trial.name, scorer)
    trial.say(f"Speed-up: {best / measure('transformers', peer.embed, peer.run):.1f}")


def check_unbabel(trial: Trial) -> None:
    """unbabel-comet in its own environment, which runs the XL models."""
    python, setup, pairs = trial.python("comet"), write_model(trial, "kiwi", max_layers=4), pools(2)
    ours = kiwi.METRIC.scorer.load(setup).score(pairs)
    difference = np.abs(ours - unbabel_scores(trial.folder, pairs, python)).max()
    require(difference < 1e-3, f"Kiwi differs from unbabel-comet by {difference:.2g}")
    trial.say(f"Kiwi is within {difference:.1g} of unbabel-comet, in float32")


def _relative_error(vectors: Tensor, exact: Tensor) -> float:
    errors, spreads = (vectors - exact).norm(dim=1), (exact - exact.mean(0)).norm(dim=1)
    return float(errors.max() / spreads.mean())
