"""Fine-tuning sharded over two processes, with the options for GPUs, on a CPU."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from checkout import RESOURCES
from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError
from winnow_mt.models import devices
from winnow_mt.models.hub import Snapshot
from winnow_mt.runtime.environments import build_environment
from winnow_mt.steps.finetune import finetune
from winnow_mt.train import disk, trl
from winnow_mt.train.settings import Llm, LlmSettings

pytestmark = pytest.mark.full
WORDS = 64
SETTINGS = LlmSettings(
    learning_rate=1e-3, batch=4, save_every=2, precision="float32", arguments={"use_cpu": True}
)


@pytest.fixture
def parameters(tmp_path):
    """Writes a tiny base model with tied embeddings, and examples for eight updates."""
    torch.manual_seed(0)
    shape = {"hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 4}
    config = LlamaConfig(vocab_size=WORDS, num_hidden_layers=2, tie_word_embeddings=True, **shape)
    model = LlamaForCausalLM(config)
    model.save_pretrained(tmp_path / "base")
    words = Tokenizer(WordLevel({f"w{index}": index for index in range(WORDS)}, unk_token="w0"))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="w2")
    tokenizer.save_pretrained(tmp_path / "base")

    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/data.json").write_text(json.dumps({"digest": "d", "directions": []}))
    train = [list(range(3 + row, 9 + row + row % 5)) for row in range(32)]
    # Of one length, since the held-out loss is a mean over batches, which the layout divides.
    valid = [list(range(3 + row, 11 + row)) for row in range(4)]
    for split, rows in (("train", train), ("valid", valid)):
        table = pa.table({"input_ids": rows, "labels": [[-100, *row[1:]] for row in rows]})
        pq.write_table(table, tmp_path / f"examples/{split}.parquet")
    return model.num_parameters()


@pytest.fixture
def tune(tmp_path, parameters, monkeypatch):
    """A function that fine-tunes into a folder, on so many pretended GPUs."""
    (tmp_path / "python.txt").write_text(str(build_environment("trl", RESOURCES)))
    snapshot = SimpleNamespace(name="tiny", folder=str(tmp_path / "base"), revision="r")
    monkeypatch.setattr(Snapshot, "read", lambda _: snapshot)
    (tmp_path / "workers").mkdir()
    shutil.copy(Path(__file__).with_name("fsdp_on_cpu.py"), tmp_path / "workers/trl_train.py")
    monkeypatch.setenv("WORKERS", str(WORKFLOW / "workers"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def run(folder, gpus):
        monkeypatch.setattr(devices, "gpu_count", lambda: gpus)
        monkeypatch.setattr(trl, "WORKFLOW", tmp_path if gpus else WORKFLOW)
        finetune(
            name="m",
            examples=tmp_path / "examples",
            base=tmp_path / "base.json",
            settings=SETTINGS,
            environment=tmp_path / "python.txt",
            runs=folder / "runs",
            output=folder / "model",
            summary=folder / "summary.json",
        )

    return run


def losses(folder):
    curve = json.loads((folder / "summary.json").read_text())["curve"]
    return {point["update"]: point["loss"] for point in curve}


def test_two_killed_ranks_end_as_one_process(tmp_path, tune, parameters, monkeypatch, capsys):
    sharded, alone = tmp_path / "sharded", tmp_path / "alone"
    monkeypatch.setenv("KILL_AT", "6")
    with pytest.raises(WinnowError, match="fine-tuning failed"):
        tune(sharded, gpus=2)
    held = dict(re.findall(r"rank (\d) holds (\d+) bytes", capsys.readouterr().err))
    assert held == {"0": str(4 * parameters), "1": "0"}

    # The disk is at its fullest now.
    checkpoints = sorted(sharded.glob("runs/*/checkpoint-*"))
    assert [folder.name for folder in checkpoints] == ["checkpoint-4", "checkpoint-6"]
    assert checkpoints[0].parent.name == "e12fc60380c8ef4c"  # as release 0.3.1 named this run
    sizes = [sum(path.stat().st_size for path in folder.iterdir()) for folder in checkpoints]
    model = Llm(trainer="trl", base="org/tiny", data=["pairs"], **SETTINGS.model_dump())
    assert sizes[0] == pytest.approx(disk.llm_checkpoint_bytes(model, parameters), rel=0.05)
    assert 0.7 < sum(sizes) / disk.training_bytes([model], lambda _: parameters) < 1

    monkeypatch.delenv("KILL_AT")
    tune(sharded, gpus=2)
    output = capsys.readouterr()
    assert re.findall(r"m: update (\d)", output.out) == ["6", "8"]
    assert set(re.findall(r"rank (\d) reads (\S+)\.bin", output.err)) == {
        ("0", "pytorch_model_fsdp"),
        ("0", "optimizer"),
    }

    tune(alone, gpus=0)
    assert losses(sharded) == pytest.approx(losses(alone), abs=2e-4)
    assert losses(sharded)[8] < losses(sharded)[0] - 0.5
    torch.testing.assert_close(
        load_file(sharded / "model/model.safetensors"),
        load_file(alone / "model/model.safetensors"),
        atol=1e-5,  # a hundredth of one update
        rtol=0,
    )


def test_the_fault_that_the_first_rank_finds_is_the_one_reported(tmp_path, tune):
    weights = load_file(tmp_path / "base/model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, tmp_path / "base/model.safetensors", metadata={"format": "pt"})
    with pytest.raises(WinnowError, match=r"lacks 1 weights, such as model\.norm\.weight"):
        tune(tmp_path / "sharded", gpus=2)
