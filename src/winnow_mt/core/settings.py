"""The kinds of value that a config's sections share."""

import codecs
import os
from collections.abc import Collection
from string import Template
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from winnow_mt.errors import WinnowError, suggest
from winnow_mt.text.languages import language

Part = TypeVar("Part", bound="Section")
PLACEHOLDERS = ("source", "source_language", "target_language")


def _language_code(code: object) -> str:
    try:
        return language("no" if code is False else str(code)).code  # YAML reads Norwegian as False
    except WinnowError as error:
        raise ValueError(str(error)) from None


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"unknown encoding '{name}'") from None
    return codecs.lookup(name).name


def _prompt(text: str, required: tuple[str, ...] = ("source",)) -> str:
    template, known = Template(text), {*PLACEHOLDERS, *required}
    if not template.is_valid():
        raise ValueError("write a dollar sign as $$")
    for name in template.get_identifiers():
        if name not in known:
            raise ValueError(f"unknown placeholder ${name}: {suggest(name, known)}")
    for name in required:
        if name not in template.get_identifiers():
            raise ValueError(f"must contain ${name}")
    return text


def distinct(names: list[str]) -> list[str]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"'{repeated[0]}' is listed twice")
    return names


def listed(value: object) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or parts.username or parts.query:
        raise ValueError("must be like http://localhost:8000/v1; a key goes in the environment")
    return url


def _name(name: str) -> str:
    if not (name[:1].isalnum() and all(c.isalnum() or c in "._+-" for c in name)):
        raise ValueError(
            "a name starts with a letter or digit, and may go on with those and . _ + -"
        )
    return name


Name = Annotated[str, AfterValidator(_name)]  # names become folders
Names = Annotated[list[str], AfterValidator(distinct)]
Location = Annotated[str, Field(min_length=1), AfterValidator(os.path.expanduser)]
LanguageCode = Annotated[str, BeforeValidator(_language_code)]
Prompt = Annotated[str, AfterValidator(lambda text: _prompt(text))]
EditPrompt = Annotated[str, AfterValidator(lambda text: _prompt(text, ("draft",)))]
Encoding = Annotated[str, AfterValidator(_encoding)]
Url = Annotated[str, AfterValidator(_url)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    def only(self, section: type[Part], without: Collection[str] = ()) -> Part:
        """The settings of `section` that were given here, so that no others rerun a job."""
        names = set(section.model_fields) - set(without)
        return section(**self.model_dump(include=names, exclude_unset=True))
