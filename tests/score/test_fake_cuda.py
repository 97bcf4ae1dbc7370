"""The scorers on fake CUDA tensors, which compute nothing but refuse to mix with the CPU's."""

from dataclasses import replace

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from texts import ENGLISH, GERMAN
from winnow_mt.core.segment import Pair
from winnow_mt.models.checkpoint import Checkpoint
from winnow_mt.score.metrics import METRICS

CUDA = torch.device("cuda", 0)


def is_on_cuda(value):
    return isinstance(value, FakeTensor) or (isinstance(value, torch.device) and value == CUDA)


class FakeCuda(TorchFunctionMode):
    """What goes to the GPU becomes fake. Work on the CPU stays real."""

    def __init__(self):
        super().__init__()
        self.fake = FakeTensorMode(allow_non_fake_inputs=True)

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        values = tree_leaves((arguments, options))
        if any(map(is_on_cuda, values)):
            if function is torch.Tensor.cpu:
                return torch.zeros(arguments[0].shape, dtype=arguments[0].dtype)
            with self.fake:
                if function is torch.Tensor.to and not is_on_cuda(arguments[0]):
                    dtype = arguments[2] if arguments[2:] else arguments[0].dtype
                    return torch.empty(arguments[0].shape, dtype=dtype, device=CUDA)
                return function(*arguments, **options)
        return function(*arguments, **options)


def score_on_fake_cuda(kind, setup_for):
    dtype = getattr(torch, METRICS[kind].half)
    setup = replace(setup_for(kind, dtype=dtype), device=CUDA)
    pairs = [Pair(source, text, GERMAN[0]) for source in ENGLISH[:2] for text in GERMAN[:3]]
    with FakeCuda():
        scorer = METRICS[kind].scorer.load(setup)
        vectors = scorer.embed([inputs[-1] for inputs in scorer.encode(pairs)])
        return vectors, scorer.score(pairs)


@pytest.mark.parametrize("kind", ["kiwi", "comet", "metricx", "remedy", "similarity"])
def test_no_tensor_is_left_on_the_cpu(kind, setup_for):
    vectors, scores = score_on_fake_cuda(kind, setup_for)
    assert (vectors.device, vectors.dtype) == (CUDA, torch.float32)
    assert len(vectors) == len(scores) == 6


def test_one_that_is_left_is_caught(setup_for, monkeypatch):
    monkeypatch.setattr(Checkpoint, "exact", lambda self, name: self.stored(name).float())
    with pytest.raises(RuntimeError, match=r"(?i)different devices|device mismatch|same device"):
        score_on_fake_cuda("similarity", setup_for)
