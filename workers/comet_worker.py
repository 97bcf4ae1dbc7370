"""Scores with unbabel-comet. Each request is a list of {src, mt, ref} rows."""

from collections.abc import Iterator
from typing import Any

import torch
from comet import load_from_checkpoint

from channel import Send, serve


def work(settings: dict[str, Any], messages: Iterator[Any], send: Send) -> None:
    model = load_from_checkpoint(settings["checkpoint"])
    # It loads without a word about missing weights, which then stay random.
    stored = torch.load(settings["checkpoint"], "meta", weights_only=True)["state_dict"]
    if missing := [name for name, _ in model.named_parameters() if name not in stored]:
        raise ValueError(f"{settings['checkpoint']} lacks the weight {missing[0]}")
    for rows in messages:
        prediction = model.predict(
            rows,
            batch_size=16 if torch.cuda.is_available() else 4,
            gpus=int(torch.cuda.is_available()),
            num_workers=0,
            progress_bar=False,
        )
        send({"scores": prediction.scores})


if __name__ == "__main__":
    serve(work)
