"""Reading a config file."""

from pathlib import Path
from typing import Any

import yaml

from winnow_mt.errors import WinnowError
from winnow_mt.text.decoding import decode

ADVICE = "save a config as UTF-8; --encoding is for texts"


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """PyYAML would keep the second of two equal keys, and drop all that the first holds."""
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"a second '{name}'", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    # Not normalised: a path in it must stay the bytes that name the file.
    text = decode(path, advice=ADVICE)
    try:
        content = yaml.load(text, _Loader) or {}
    except yaml.YAMLError as error:
        line = f":{mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise WinnowError(f"{path}{line}: not YAML: {getattr(error, 'problem', error)}") from None
    if not isinstance(content, dict):
        raise WinnowError(f"{path}: a config is a mapping of keys to values")
    return content


def checked_content(path: Path) -> object:
    """A config's content. Snakemake would name no line of a fault, and let a repeated key pass."""
    is_json = path.suffix.lower() == ".json"  # YAML lacks its surrogate pairs
    return decode(path, advice=ADVICE).strip() if is_json else read_yaml(path)
