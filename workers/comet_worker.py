"""Scores with unbabel-comet. Each request is a list of {src, mt, ref} rows."""

import os
import pickle
from collections.abc import Iterator
from typing import Any

import torch
from comet import load_from_checkpoint

from channel import Send, serve


def load_model(checkpoint: str) -> Any:
    # First, since COMET leaves it to torch's default whether code in the file runs, and an
    # environment variable can change that.
    try:
        stored = torch.load(checkpoint, map_location="meta", weights_only=True)["state_dict"]
    except pickle.UnpicklingError as error:
        raise ValueError(f"{checkpoint} is damaged, or holds more than weights") from error
    model = load_from_checkpoint(checkpoint)
    # It loads without a word about missing weights, which then stay random.
    if missing := [name for name, _ in model.named_parameters() if name not in stored]:
        raise ValueError(f"{checkpoint} lacks the weight {missing[0]}")
    return model


def predict(model: Any, rows: list[Any], batch_size: int) -> tuple[list[float], int]:
    """The rows' scores, and the batch size, halved as often as the GPU's memory required."""
    gpus = int(torch.cuda.is_available())
    while True:
        try:
            prediction = model.predict(
                rows, batch_size=batch_size, gpus=gpus, num_workers=0, progress_bar=False
            )
            return prediction.scores, batch_size
        except torch.OutOfMemoryError:
            if batch_size == 1:
                raise
            batch_size //= 2


def work(settings: dict[str, Any], messages: Iterator[Any], send: Send) -> None:
    # Where it sees Apple's GPU, even unused, COMET asks for forked data loaders, which torch
    # refuses with num_workers=0.
    torch.backends.mps.is_available = lambda: False  # type: ignore[assignment]
    if os.environ.get("WINNOW_DEVICE") == "cuda" and not torch.cuda.is_available():
        raise RuntimeError("this job was given a GPU, but the comet environment cannot use it")
    model = load_model(settings["checkpoint"])
    batch_size = 16 if torch.cuda.is_available() else 4
    for rows in messages:
        scores, batch_size = predict(model, rows, batch_size)
        send({"scores": scores})


if __name__ == "__main__":
    serve(work)
