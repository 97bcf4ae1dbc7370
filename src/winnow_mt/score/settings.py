"""A config's entry for a metric. docs/config.md explains each key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from winnow_mt.core.settings import LanguageCode, Location, Section
from winnow_mt.errors import WinnowError
from winnow_mt.models.fetching import ModelSource
from winnow_mt.score.metrics import METRICS

BleuTokenizer = Literal["13a", "intl", "zh", "char", "ja-mecab", "ko-mecab", "flores200", "none"]


class Metric(Section):
    kind: Annotated[str, AfterValidator(METRICS.known)]
    model: Location | None = None
    revision: str | None = None
    tokenizer: Location | None = None
    reference: bool = False
    overflow: Literal["windows", "truncate"] = "windows"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    batch_tokens: int | None = Field(None, ge=1)
    # Only for a kind that `takes` them.
    tokenize: dict[LanguageCode, BleuTokenizer] = {}
    word_order: int = Field(0, ge=0, le=4)
    generator: str | None = None

    @model_validator(mode="after")
    def _fits_kind(self) -> Self:
        kind = METRICS[self.kind]
        if (self.model is None) != (kind.files is None):
            raise ValueError(f"{self.kind} {'needs a' if kind.files else 'takes no'} model")
        for key in ("tokenize", "word_order", "generator"):
            if getattr(self, key) and key not in kind.takes:
                owners = [name for name, other in METRICS.items() if key in other.takes]
                raise ValueError(f"only {' or '.join(owners)} takes {key}")
        if "generator" in kind.takes and not self.generator:
            raise ValueError(f"{self.kind} needs a generator as its judge")
        if self.reference not in kind.reference:
            raise ValueError(f"{self.kind} needs reference: {str(not self.reference).lower()}")
        if self.precision == "float16" and kind.half != "float16":
            raise ValueError(f"{self.kind} overflows in float16: use bfloat16 or float32")
        return self

    @classmethod
    def recorded(cls, settings: Mapping[str, Any]) -> Self:
        """The metric that a table's settings describe, among other things."""
        return cls(**{key: settings[key] for key in cls.model_fields if key in settings})

    @property
    def model_source(self) -> ModelSource | None:
        if self.model is None:
            return None
        return ModelSource(**self.model_dump(include={"model", "revision", "kind", "tokenizer"}))

    def given(self, has_references: bool, name: str) -> Self:
        """This metric, for texts that come with references or without."""
        if has_references and True not in METRICS[self.kind].reference:
            raise WinnowError(f"{name} takes no references")
        if self.reference and not has_references:
            raise WinnowError(f"{name} needs references")
        return self.model_copy(update={"reference": has_references})
