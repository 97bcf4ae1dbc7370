"""A few updates with each trainer, through the workflow's own steps, on every visible card."""

import json
from contextlib import closing
from pathlib import Path

from winnow_mt.generate.engine import Request, Setup
from winnow_mt.generate.engines.nmt import MAX_GPU_TOP_K
from winnow_mt.gpu_check import shapes, standins
from winnow_mt.gpu_check.engines import END, generated, require_seeded
from winnow_mt.gpu_check.trial import Trial, require

SENTENCES = [[*range(10 + start, 22 + start), END] for start in range(8)] * 16


def check_trl(trial: Trial) -> None:
    environment = _record(trial, "trl")
    trial.require_packages("pyarrow", "pydantic")
    import pyarrow as pa
    import pyarrow.parquet as pq

    from winnow_mt.models.hub import Snapshot
    from winnow_mt.steps.finetune import finetune
    from winnow_mt.train.settings import LlmSettings

    folder, base = trial.folder, str(trial.folder / "base")
    standins.generator(Path(base), shapes.TINY_QWEN)
    Snapshot("base", "1", base, base, "1").write(folder / "base.json")
    for split in ("train", "valid"):
        examples = pa.table({"input_ids": SENTENCES, "labels": SENTENCES})
        pq.write_table(examples, folder / f"{split}.parquet")
    (folder / "data.json").write_text(json.dumps({"digest": "1", "directions": []}))
    finetune(
        name="trl",
        examples=folder,
        base=folder / "base.json",
        settings=LlmSettings(learning_rate=1e-3, batch=16, save_every=4),
        environment=environment,
        runs=folder / "runs",
        output=folder / "model",
        summary=folder / "summary.json",
    )
    _require_learning(trial)


def check_fairseq(trial: Trial) -> None:
    """Training, converting, and then decoding with the nmt engine."""
    environment = _record(trial, "fairseq")
    cublas = trial.python("cublas") if trial.on_gpu else None
    trial.require_packages("ctranslate2", "pydantic")
    from winnow_mt.generate.engines import nmt
    from winnow_mt.steps.convert_nmt import convert_nmt
    from winnow_mt.steps.train_nmt import train_nmt
    from winnow_mt.train.settings import NmtSettings

    folder, data = trial.folder, _write_binary_data(trial.folder / "data")
    shape = NmtSettings(layers=1, width=64, hidden_width=64, heads=2, max_length=32)
    schedule = {"learning_rate": 3e-3, "warmup": 2, "max_updates": 12, "save_every": 6}
    train_nmt(
        name="fairseq",
        data=data,
        settings=shape.model_copy(
            update=schedule | {"batch_tokens": 512, "validate_epochs": False}
        ),
        environment=environment,
        runs=folder / "runs",
        checkpoint=folder / "checkpoint.pt",
        summary=folder / "summary.json",
    )
    _require_learning(trial)

    convert_nmt(folder / "checkpoint.pt", data, environment, 32, folder / "model")
    tags = json.loads((folder / "model" / nmt.ABOUT).read_bytes())["tags"]
    prompt = [tags["de"], tags["en"], *SENTENCES[0][:-1]]
    setup = Setup(folder / "model", "auto", True, [END], 32, python=cublas)
    with closing(nmt.Nmt(setup)) as engine:
        require(generated(engine, Request(prompt, 1, 16, beam=5))[0], "beam search gave no output")
        require_seeded(engine, Request(prompt, 4, 16, 1, top_p=0.95, top_k=MAX_GPU_TOP_K))
        trial.say(f"CTranslate2 searches and samples on {engine.device}")


def _record(trial: Trial, environment: str) -> Path:
    """The file by which a step finds an environment."""
    path = trial.folder / f"{environment}.txt"
    path.write_text(str(trial.python(environment)))
    return path


def _write_binary_data(folder: Path) -> Path:
    """A data folder for fairseq, with more words than CTranslate2's top-p takes on a GPU."""
    from winnow_mt.generate.engines.nmt import PIECES
    from winnow_mt.train.binary import dataset_writer

    folder.mkdir()
    for code in ("de", "en"):
        (folder / f"dict.{code}.txt").write_text("".join(f"{w} 1\n" for w in standins.WORDS))
        for split in ("train", "valid"):
            with dataset_writer(folder / f"{split}.en-de.{code}", len(standins.WORDS)) as add:
                add(SENTENCES)
    (folder / PIECES).touch()  # it is only copied
    about = {"languages": ["de", "en"], "directions": [{"source": "en", "target": "de"}]}
    (folder / "data.json").write_text(json.dumps(about | {"digest": "1"}))
    return folder


def _require_learning(trial: Trial) -> None:
    curve = json.loads((trial.folder / "summary.json").read_bytes())["curve"]
    first, last = curve[0]["loss"], curve[-1]["loss"]
    require(last < first, f"the loss went from {first:.2f} to {last:.2f}")
    trial.say(f"The loss fell from {first:.2f} to {last:.2f}")
