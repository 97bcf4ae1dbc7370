"""Language codes as users write them, and the names and scripts behind them."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError

# ISO 15924 codes that stand for several Unicode scripts, or for a style of one.
UNICODE_SCRIPTS = {
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
    "Hans": ("Hani",),
    "Hant": ("Hani",),
}


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    scripts: tuple[str, ...]
    aliases: tuple[str, ...]

    @property
    def base(self) -> str:
        """The code without script or region."""
        return self.code.partition("-")[0]

    @property
    def unicode_scripts(self) -> tuple[str, ...]:
        return tuple(s for script in self.scripts for s in UNICODE_SCRIPTS.get(script, (script,)))

    @property
    def is_han(self) -> bool:
        return self.base in ("zh", "yue", "ja")

    @property
    def space(self) -> str:
        """What stands between two sentences."""
        return "" if self.is_han else " "

    def covers(self, other: "Language") -> bool:
        """Whether `other` is this language or a variety of it, as zh-Hans is of zh."""
        return self.code in (other.code, other.base)


UNDETERMINED = Language("und", "Undetermined", (), ())


@cache
def _languages() -> dict[str, Language]:
    table = {}
    with (WORKFLOW / "config/languages.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            scripts, aliases = (tuple(row[key].split()) for key in ("scripts", "aliases"))
            entry = Language(row["code"], row["name"], scripts, aliases)
            for alias in (entry.code, entry.name, *aliases):
                table[alias.lower()] = entry
    return table


def language(code: str) -> Language:
    """Look up a name or a code in any common spelling: ZH, zh_CN, zh-Hans, jpn_Jpan."""
    table = _languages()
    first, *subtags = code.strip().lower().replace("_", "-").split("-")
    if first not in table:
        raise WinnowError(
            f"unknown language '{code}': use an ISO 639 code such as en, ja or zh-Hant, "
            f"or add the language to {WORKFLOW / 'config/languages.tsv'}"
        )
    found = table[first]
    for subtag in subtags:
        if variety := table.get(f"{found.base}-{subtag}"):
            return variety
        written = UNICODE_SCRIPTS.get(subtag.title(), (subtag.title(),))
        if len(subtag) == 4 and not set(written) <= set(found.unicode_scripts):
            raise WinnowError(f"{found.name} in the script of '{code}' is not supported")
    return found


def language_pair(settings: Mapping[str, Any]) -> tuple[Language, Language]:
    """The direction that a table's settings name."""
    source, target = (
        UNDETERMINED if code == UNDETERMINED.code else language(code)
        for code in (settings["source"], settings["target"])
    )
    return source, target


def is_same_language(found: str, wanted: str) -> bool:
    """Whether a code in a file, which may be of any language, is `wanted` or a variety of it."""
    try:
        first, second = language(found), language(wanted)
    except WinnowError:
        return False
    return first.covers(second) or second.covers(first)
