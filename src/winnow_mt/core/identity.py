"""What goes into the name of stored work, such that an upgrade keeps all that is still right."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import winnow_mt
from winnow_mt.core.files import digest, file_digest


def added_fields(
    values: Mapping[str, Any], defaults: Mapping[str, Any], released: Collection[str]
) -> dict[str, Any]:
    """The values of fields that came after the `released` ones, unless they are at their defaults.

    So a new field is never left out of a key, and changes no key until someone uses it.
    """
    return {
        name: value
        for name, value in values.items()
        if name not in released and (name not in defaults or value != defaults[name])
    }


def versioned(version: int) -> dict[str, int]:
    """The entry for the version of an algorithm. The first releases wrote none for version 1."""
    return {"version": version} if version > 1 else {}


@cache
def code_digest() -> str:
    """It changes with any upgrade, so that what is cheap to derive again is never stale."""
    files = sorted(Path(winnow_mt.__file__).parent.rglob("*.py"))
    return digest(*map(file_digest, files))
