import json
from pathlib import Path

from winnow_mt.core.files import file_digest, write_text
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.environments import runnable
from winnow_mt.train import fairseq
from winnow_mt.train.runs import link_or_copy, open_run
from winnow_mt.train.settings import NmtSettings


def train_nmt(
    name: str,
    data: Path,
    settings: NmtSettings,
    environment: Path,
    runs: Path,
    checkpoint: Path,
    summary: Path,
    parent: Path | None = None,
    device_tokens: int = 10_240,
    processes: int = 0,
    threads: int = 1,
) -> None:
    """Train with fairseq, resuming if an earlier job was killed, and keep the best checkpoint."""
    about, values = json.loads((data / "data.json").read_bytes()), settings.model_dump()
    start = parent and file_digest(parent)
    with open_run(name, runs, about["digest"], settings.identity, start) as run:
        is_over = bool(run.curve) and (
            run.curve[-1]["update"] == settings.max_updates
            or fairseq.stagnation(run.curve)[1] >= settings.patience
        )
        if not (run.is_finished or is_over):
            from winnow_mt.models.devices import gpu_count

            gpus = gpu_count()
            used = min(gpus, processes or gpus) or 1  # fairseq has one process without a GPU
            layout = fairseq.batch_layout(settings.batch_tokens, device_tokens, used)
            if layout["max-tokens"] < settings.max_length:
                raise WinnowError(f"batch_tokens is too small for {used} GPUs: set processes")
            options = fairseq.arguments(values, about, layout, gpus > 0)
            python = runnable("fairseq", Path(environment.read_text()))
            fairseq.train(run, python, data, options, layout, parent, threads)
        run.finish()
        for path in run.folder.glob("checkpoint*"):
            if path.name != fairseq.BEST:
                path.unlink()
        link_or_copy(run.folder / fairseq.BEST, checkpoint)
    best = run.curve[-1 - fairseq.stagnation(run.curve)[1]]
    result = {"name": name, "directions": about["directions"], "settings": values}
    result |= {"parameters": best["parameters"], "kept": best["update"], "curve": run.curve}
    write_text(summary, json.dumps(result, indent=2) + "\n")
