"""The lists of metrics, engines, checks and formats."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TypeVar

from winnow_mt.errors import suggest

Part = TypeVar("Part")


class Registry(Mapping[str, Part]):
    """Parts by name. Each is the `attribute` of its module in `package`, imported when needed."""

    def __init__(self, package: str, attribute: str, names: list[str]) -> None:
        self.package, self.attribute, self.names = package, attribute, names

    def __getitem__(self, name: str) -> Part:
        if name not in self.names:
            raise KeyError(name)
        return getattr(import_module(f"{self.package}.{name}"), self.attribute)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def known(self, name: str) -> str:
        """Validate a name in a config."""
        if name not in self.names:
            raise ValueError(f"unknown {self.attribute.lower()} '{name}': {suggest(name, self)}")
        return name
