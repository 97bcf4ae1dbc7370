"""Scores with unbabel-comet. Each request is a list of {src, mt, ref} rows."""

from collections.abc import Iterator
from typing import Any

import torch
from comet import load_from_checkpoint

from channel import Send, serve


def work(settings: dict[str, Any], messages: Iterator[Any], send: Send) -> None:
    model = load_from_checkpoint(settings["checkpoint"])
    for rows in messages:
        prediction = model.predict(
            rows,
            batch_size=4,
            gpus=int(torch.cuda.is_available()),
            num_workers=0,
            progress_bar=False,
        )
        send({"scores": prediction.scores})


if __name__ == "__main__":
    serve(work)
