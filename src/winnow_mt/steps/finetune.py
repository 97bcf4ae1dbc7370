import json
import shutil
from pathlib import Path
from typing import Any

from winnow_mt.core.files import atomic, write_text
from winnow_mt.models.hub import Snapshot, settings_files
from winnow_mt.runtime.environments import runnable
from winnow_mt.train import trl
from winnow_mt.train.runs import link_or_copy, open_run
from winnow_mt.train.settings import LlmSettings


def finetune(
    name: str,
    examples: Path,
    base: Path,
    settings: LlmSettings,
    environment: Path,
    runs: Path,
    output: Path,
    summary: Path,
    device_batch: int = 16,
    processes: int = 0,
    threads: int = 1,
) -> None:
    """Fine-tune an LLM, resuming if an earlier job was killed, and write it in the hub's format."""
    about, values = json.loads((examples / "data.json").read_bytes()), settings.model_dump()
    snapshot = Snapshot.read(base)
    with open_run(name, runs, about["digest"], settings.identity, snapshot.revision) as run:
        if not run.is_finished:
            from winnow_mt.models.devices import gpu_count

            gpus = gpu_count()
            wanted = min(gpus, processes or gpus) or processes or 1
            layout = trl.batch_layout(settings.batch, device_batch, wanted)
            job: dict[str, Any] = {
                "base": snapshot.folder,
                "examples": str(examples),
                "lora": settings.lora,
            }
            job |= {"arguments": trl.arguments(values, layout, gpus > 0)}
            trl.train(run, runnable("trl", Path(environment.read_text())), job, layout[0], threads)
        run.finish()
        for path in (*run.folder.glob("checkpoint-*"), *run.folder.glob("datasets")):
            shutil.rmtree(path)
        with atomic(output) as folder:
            folder.mkdir()
            for path in (run.folder / "model").glob("model*"):
                link_or_copy(path, folder / path.name)
            # The base's own settings and tokenizer: what loads it loads this.
            for path in settings_files(Path(snapshot.folder)):
                shutil.copyfile(path, folder / path.name)
    result = {"name": name, "directions": about["directions"], "settings": values}
    result |= {"base": snapshot.name, "kept": run.curve[-1]["update"], "curve": run.curve}
    write_text(summary, json.dumps(result, indent=2) + "\n")
