"""The config's models to train, with UvA-MT's settings as defaults. See docs/training.md."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from winnow_mt.core import paths
from winnow_mt.core.identity import added_fields, versioned
from winnow_mt.core.settings import Location, Prompt, Section, distinct, listed
from winnow_mt.formats.testset import TestSet
from winnow_mt.models.fetching import ModelSource

Share = Annotated[float, Field(ge=0, lt=1)]
ALMA_PROMPT = (
    "Translate this from $source_language to $target_language:\n"
    "$source_language: $source\n$target_language:"
)
# What a model that continues another cannot change.
SHAPE = ("vocabulary", "layers", "width", "hidden_width", "heads", "max_length")


class Recipe(Section):
    """The settings that decide a model's weights, beside its data. They name its checkpoints."""

    model_config = ConfigDict(validate_default=True)  # or 5 and 5.0 would be different names

    version: ClassVar[int] = 1  # raise it when a fix makes trained models wrong
    released: ClassVar[str]  # the keys that every name of format 1 has

    @property
    def identity(self) -> dict[str, Any]:
        values, released = self.model_dump(), self.released.split()
        defaults = {name: field.default for name, field in type(self).model_fields.items()}
        identity = {name: values[name] for name in released}
        return identity | added_fields(values, defaults, released) | versioned(self.version)


class Training(Section):
    data: Annotated[
        list[str], BeforeValidator(listed), AfterValidator(distinct), Field(min_length=1)
    ]
    validation: list[TestSet] = []
    held_out: PositiveInt = 2000
    processes: PositiveInt | None = None


class NmtSettings(Recipe):
    released = (
        "layers width hidden_width heads max_length dropout attention_dropout label_smoothing "
        "learning_rate warmup batch_tokens sampling_temperature max_updates save_every "
        "validate_epochs patience precision seed arguments"
    )

    layers: PositiveInt = 12
    width: PositiveInt = 1024
    hidden_width: PositiveInt = 4096
    heads: PositiveInt = 16
    max_length: int = Field(default=256, ge=16, le=1024)
    dropout: Share = 0.1
    attention_dropout: Share = 0.1
    label_smoothing: Share = 0.1
    learning_rate: PositiveFloat = 5e-4
    warmup: PositiveInt = 4000
    batch_tokens: PositiveInt = 10_240 * 21 * 4
    sampling_temperature: PositiveFloat = 5
    max_updates: PositiveInt | None = None
    save_every: PositiveInt = 2000
    validate_epochs: bool = True
    patience: PositiveInt = 5
    precision: Literal["float16", "float32"] = "float16"
    seed: int = Field(default=1234, ge=0, lt=2**31)
    arguments: list[str] = []


class Nmt(Training, NmtSettings):
    trainer: Literal["fairseq"]
    parent: str | None = None
    vocabulary: int = Field(default=64_000, ge=300)  # 260 are bytes and control tokens
    device_tokens: PositiveInt = 10_240

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if min(self.batch_tokens, self.device_tokens) < 2 * self.max_length:
            raise ValueError("batch_tokens and device_tokens must be at least twice max_length")
        return self


class LlmSettings(Recipe):
    released = (
        "learning_rate epochs batch warmup weight_decay lora save_every precision seed arguments"
    )

    learning_rate: PositiveFloat = 2e-5
    epochs: PositiveInt = 1
    batch: PositiveInt = 128
    warmup: Share = 0.01
    weight_decay: Share = 0.01
    lora: PositiveInt | None = None
    save_every: PositiveInt = 200
    precision: Literal["bfloat16", "float32"] = "bfloat16"
    seed: int = Field(default=42, ge=0, lt=2**31)
    arguments: dict[str, Any] = {}


class Llm(Training, LlmSettings):
    trainer: Literal["trl"]
    base: Location
    revision: str | None = None
    prompt: Prompt = ALMA_PROMPT
    max_length: int = Field(default=512, ge=16)
    held_out: PositiveInt = 200
    device_batch: PositiveInt = 16

    @property
    def model_source(self) -> ModelSource:
        return ModelSource(model=self.base, revision=self.revision)


Model = Annotated[Nmt | Llm, Field(discriminator="trainer")]
TRAINERS: dict[str, type[Section]] = {"fairseq": Nmt, "trl": Llm}


def generator_defaults(name: str, model: dict[str, Any]) -> dict[str, Any]:
    """How a trained model translates, unless a generator says otherwise."""
    defaults = {
        "model": paths.TRAINED_MODEL.format(model=name),
        "samples": 0,
        "greedy": True,
        "beam": 5,
    }
    if model.get("trainer") == "trl":
        prompt = model.get("prompt", ALMA_PROMPT)
        return defaults | {"engine": "transformers", "prompt": prompt, "max_tokens": 256}
    return defaults | {"engine": "nmt"}
