"""The config's corpora and their subsets. docs/corpora.md explains each key."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from winnow_mt.core.settings import Encoding, LanguageCode, Location, Section, listed
from winnow_mt.core.shards import MAX_SHARDS
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.languages import language

Check = Literal[
    "length", "identical", "ratio", "duplicate", "language", "one_to_many", "many_to_one", "overlap"
]
CHECKS: tuple[Check, ...] = get_args(Check)
LID_MODEL = "https://dl.fbaipublicfiles.com/fasttext/supervised-models/lid.176.bin"
WMT24_RECIPES = (
    "https://raw.githubusercontent.com/thammegowda/mtdata/"
    "35c7a6f7c3adc9c5d0e2bcc76ac58c741400c3ba/recipes/mtdata.recipes.wmt24-constrained.yml"
)
KIWI_THRESHOLDS = {("en", "zh"): 0.80, ("en", "ja"): 0.80, ("ja", "zh"): 0.65}  # UvA-MT's


class Bitext(Section):
    """One TSV file, or two line-aligned ones."""

    paths: Annotated[list[Location], BeforeValidator(listed), Field(min_length=1, max_length=2)]
    columns: tuple[PositiveInt, PositiveInt] | None = None

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, data: Any) -> Any:
        return {"paths": data} if isinstance(data, str | list) else data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.columns and (len(self.paths) > 1 or self.columns[0] == self.columns[1]):
            raise ValueError("columns are two different ones of a single TSV file")
        return self


class Cut(Section):
    """Which pairs are good enough."""

    threshold: float | None = None
    keep: float | None = Field(default=None, gt=0, le=1)

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        if self.threshold is not None and self.keep is not None:
            raise ValueError("takes a threshold or a share to keep, not both")
        return self

    @property
    def needs_scores(self) -> bool:
        return self.threshold is not None or self.keep is not None


class Selection(Cut):
    size: PositiveInt | None = None
    seed: int = Field(default=0, ge=0)


class Subset(Selection):
    corpus: str


class Cleaning(Section):
    """The settings that decide what becomes of one pair."""

    checks: list[Check] = list(CHECKS)
    max_tokens: PositiveInt = 256
    max_identical: float = Field(0.75, ge=0, le=1)
    max_ratio: float = Field(3.0, ge=1)
    segmenters: Literal["fast", "paper"] = "fast"
    kytea_model: Location | None = None
    language_id: Literal["script", "fasttext"] = "script"


class Corpus(Cleaning, Cut):
    source: LanguageCode
    target: LanguageCode
    files: Annotated[list[Bitext], BeforeValidator(listed)] = []
    recipe: str | None = None
    recipes: Location = WMT24_RECIPES
    skip: Annotated[list[str], BeforeValidator(listed)] = []
    encoding: Encoding = "utf-8"
    exclude: Annotated[list[Location | TestSet], BeforeValidator(listed)] = []
    lid_model: Location = LID_MODEL
    metric: str | None = None
    shards: int = Field(1, ge=1, le=MAX_SHARDS)

    @model_validator(mode="before")
    @classmethod
    def _excluded_languages(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("exclude"), list)):
            return data
        languages = {side: data.get(side) for side in ("source", "target")}
        entries = [
            TestSet.model_validate(languages | entry) if isinstance(entry, dict) else entry
            for entry in data["exclude"]
        ]
        return {**data, "exclude": entries}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.source == self.target:
            raise ValueError(f"source and target are both {language(self.source).name}")
        if not (self.files or self.recipe):
            raise ValueError("needs files or a recipe")
        if self.skip and not self.recipe:
            raise ValueError("skip names training sets of a recipe, and there is no recipe")
        if self.needs_scores and not self.metric:
            raise ValueError("a threshold or a share to keep needs a metric")
        if self.metric and not self.selection.needs_scores:
            raise ValueError("a metric needs a threshold or a share to keep")
        return self

    @property
    def lid_models(self) -> list[str]:
        """The model, if these languages need one."""
        is_han = language(self.source).is_han and language(self.target).is_han
        is_needed = self.language_id == "fasttext" or not is_han
        return [self.lid_model] if is_needed and "language" in self.checks else []

    @property
    def selection(self) -> Selection:
        direction = language(self.source).base, language(self.target).base
        if self.metric == "kiwi" and not self.needs_scores:
            return Selection(threshold=KIWI_THRESHOLDS.get(direction))
        return Selection(threshold=self.threshold, keep=self.keep)
