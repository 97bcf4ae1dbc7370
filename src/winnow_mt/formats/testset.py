"""A config's entry for a test set. docs/config.md explains each key."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from winnow_mt.core.settings import Encoding, LanguageCode, Location, Section, listed
from winnow_mt.core.shards import MAX_SHARDS
from winnow_mt.formats import FORMATS, format_of
from winnow_mt.runtime.transfer import is_url
from winnow_mt.text.languages import is_same_language, language


class TestSet(Section):
    __test__ = False  # for pytest

    path: Location = ""
    name: str | None = None
    mirror: str | None = None
    source: LanguageCode
    target: LanguageCode
    format: Annotated[str, AfterValidator(FORMATS.known)] = "paragraphs"
    reference: Annotated[list[Location], BeforeValidator(listed)] = []
    documents: Location | None = None
    collection: str | None = None
    encoding: Encoding = "utf-8"
    shards: int | None = Field(
        default=None, ge=1, le=MAX_SHARDS, exclude=True
    )  # it changes no result

    @model_validator(mode="before")
    @classmethod
    def _default_format(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {key: value for key, value in data.items() if (key, value) != ("path", "")}
        default = format_of(Path(str(data.get("path"))))
        if not default and (name := str(data.get("name") or "").lower()):
            default = name if name in FORMATS else "lines"  # as public test sets come
        return {"format": default or "paragraphs", **data}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.source == self.target:
            raise ValueError(f"source and target are both {language(self.source).name}")
        if not (self.path or self.name):
            raise ValueError("needs a path or a name")
        if self.documents and not FORMATS[self.format].takes_documents:
            raise ValueError("only the format `lines` takes documents")
        return self

    def is_among(self, pairs: list[tuple[str, str]] | None) -> bool:
        return pairs is None or any(
            is_same_language(a, self.source) and is_same_language(b, self.target) for a, b in pairs
        )

    @property
    def is_remote(self) -> bool:
        return not self.path or is_url(self.path)

    @property
    def files(self) -> list[str]:
        return [*filter(None, (self.path, *self.reference, self.documents))]

    @property
    def may_have_references(self) -> bool:
        return bool(self.reference or not self.path or FORMATS[self.format].has_references)

    @property
    def suffix(self) -> str:
        return FORMATS[self.format].suffix

    def downloaded(self, folder: str) -> Self:
        """These settings, once the download step has put the test set in `folder`."""
        changes: dict[str, object] = {"path": f"{folder}/source"}
        if not self.path and FORMATS[self.format].takes_documents:
            changes["reference"] = self.reference or [f"{folder}/references"]
            changes["documents"] = self.documents or f"{folder}/documents.tsv"
        return self.model_copy(update=changes)
