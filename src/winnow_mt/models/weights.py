"""What a model's files say of its weights, without loading them and without torch."""

import json
import pickletools
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from winnow_mt.errors import WinnowError

# A repository may hold its weights in several formats; the first that it has is used.
WEIGHTS = (
    ("model*.safetensors", "[0-9]_*/model.safetensors", "checkpoints/model.ckpt"),
    ("pytorch_model*.bin", "[0-9]_*/pytorch_model.bin"),
    ("model.bin",),  # CTranslate2's
)
INDICES = ("model.safetensors.index.json", "pytorch_model.bin.index.json")
# The keys of a config that count layers, each with a word in the names of those layers.
DEPTHS = {
    "num_hidden_layers": "",
    "n_layer": "",
    "num_layers": "",
    "encoder_layers": "encoder",
    "decoder_layers": "decoder",
    "num_decoder_layers": "decoder",
}
LAYER = re.compile(r"([\w.]+?)\.(\d+)\.([\w.]+)")  # a weight's stack, layer, and name within it


def read_json(path: Path) -> Any:
    if not path.is_file():
        raise WinnowError(f"{path.parent} has no {path.name}: is it a model of this kind?")
    return json.loads(path.read_bytes())


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def stored_dtype(folder: Path) -> str | None:
    config = read_config(folder)
    return config.get("dtype") or config.get("torch_dtype")


def weight_files(folder: Path) -> list[Path]:
    formats = (sorted(p for pattern in group for p in folder.glob(pattern)) for group in WEIGHTS)
    return next(filter(None, formats), [])


def parameter_count(folder: Path, size: int | None = None) -> int:
    """A model's parameters, from the bytes of its weights: `size`, or else those of its files."""
    is_half = stored_dtype(folder) in ("bfloat16", "float16")
    if size is None:
        size = sum(path.stat().st_size for path in weight_files(folder))
    return size // (2 if is_half else 4)


def require_layers(
    model: str, names: Collection[str], config: Mapping[str, Any], are_even: bool
) -> None:
    """Compare the names of a model's weights with the layers that its config counts."""
    config = config.get("text_config", config)
    stacks: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for match in filter(None, map(LAYER.fullmatch, names)):
        stacks[match[1]][int(match[2])].add(match[3])

    for key, word in DEPTHS.items():
        candidates = [layers for stack, layers in stacks.items() if word in stack]
        if candidates and isinstance(depth := config.get(key), int):
            absent = min((set(range(depth)) - set(layers) for layers in candidates), key=len)
            if absent:
                raise WinnowError(f"{model} lacks layer {min(absent)}, which its {key} calls for")
    if are_even:
        _require_even_layers(model, stacks)


def _require_even_layers(model: str, stacks: Mapping[str, Mapping[int, set[str]]]) -> None:
    for stack, layers in stacks.items():
        for number, parts in layers.items() if len(layers) > 2 else ():
            others = (layers[other] for other in layers if other != number)
            if absent := set.intersection(*others) - parts:
                raise WinnowError(f"{model} lacks the weight {stack}.{number}.{min(absent)}")


def indexed_weights(folder: Path) -> dict[str, str]:
    """Each weight's file by a sharded model's index, which is small and so comes before them."""
    index = next((folder / name for name in INDICES if (folder / name).is_file()), None)
    return json.loads(index.read_bytes())["weight_map"] if index else {}


def stored_weights(folder: Path) -> set[str]:
    """The names of the weights that a model's files hold."""
    files = weight_files(folder)
    for shard in sorted(set(indexed_weights(folder).values())):
        if files and shard.endswith(files[0].suffix) and not (folder / shard).is_file():
            raise WinnowError(f"{folder} lacks {shard}, which its index lists")
    return {name for path in files for name in _names_in(path)}


def _names_in(path: Path) -> list[str]:
    if path.suffix == ".safetensors":
        try:
            with safe_open(path, "numpy") as file:
                return list(file.keys())
        except SafetensorError as error:
            raise WinnowError(f"cannot read the weights in {path}: {error}") from error
    if not zipfile.is_zipfile(path):  # CTranslate2's format, or PyTorch's before 2020
        return []
    # The names are among the pickle's strings, which can be listed without running it.
    with zipfile.ZipFile(path) as archive:
        pickles = [archive.read(name) for name in archive.namelist() if name.endswith("data.pkl")]
    values = (value for pickle in pickles for _, value, _ in pickletools.genops(pickle))
    return [value for value in values if isinstance(value, str)]
