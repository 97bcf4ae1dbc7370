"""The interface of engines. Local ones see token ids only, so that all treat text alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from winnow_mt.core.files import digest
from winnow_mt.core.identity import added_fields
from winnow_mt.generate.prompts import LocalPrompter, Prompt, Prompter
from winnow_mt.models.weights import weight_files
from winnow_mt.runtime.demand import Demand
from winnow_mt.runtime.gpus import Gpu
from winnow_mt.text.languages import Language

if TYPE_CHECKING:
    from winnow_mt.generate.settings import Generator

# The fields of a request that every key of format 1 has, in their order there.
KEY_FIELDS = ("prompt", "count", "max_tokens", "temperature", "top_p", "top_k", "seed")
TYPICAL_GIGABYTES = 30  # of an LLM whose size the config does not give
CACHE_GIGABYTES = 3  # for the keys and values of a block of samples


class Request(NamedTuple):
    """`count` continuations of a prompt. No other setting may shape them, not even the model's."""

    prompt: Prompt
    count: int  # type: ignore[assignment]
    max_tokens: int
    temperature: float = 0  # greedy
    top_p: float = 1
    top_k: int = 0  # no limit
    seed: int = 0  # the request owns the seeds from here to seed + count
    beam: int = 1  # for the one continuation at temperature 0

    @property
    def key(self) -> str:
        values = [getattr(self, name) for name in KEY_FIELDS]
        added = added_fields(self._asdict(), self._field_defaults, KEY_FIELDS)
        if "beam" in added:  # format 1 has it without its name
            values.append(added.pop("beam"))
        if added:
            values.append(added)
        return digest(*values)


@dataclass(frozen=True)
class Setup:
    folder: Path
    precision: str
    is_seq2seq: bool
    stop_ids: list[int]
    max_length: int  # of a prompt with its continuation
    threads: int = 1
    python: Path | None = None  # of the engine's own environment
    tensor_parallel: int = 1
    engine_args: Mapping[str, Any] = field(default_factory=dict)
    gpus: tuple[Gpu, ...] = ()  # those claimed for it; without any, all that the process sees


# A request's index, and its continuations. As token ids, a complete one ends with a stop id.
Result = tuple[int, list[Any]]


class Engine(ABC):
    """A running model. Its class describes it; the defaults are those of a local one on the CPU."""

    version: ClassVar[int] = 1  # raise it when a fix changes samples
    # Which of int8, beam, tensor_parallel, engine_args and url its generators may use.
    takes: ClassVar[tuple[str, ...]] = ()
    is_local: ClassVar[bool] = True  # or there are no files to fetch
    can_edit: ClassVar[bool] = True

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        """Yield results as they finish, in any order."""

    def close(self) -> None:
        """Give back its processes and memory."""
        return

    @classmethod
    def start(cls, generator: "Generator", setup: Setup) -> Self:
        return cls(setup)

    @staticmethod
    def prompter(generator: "Generator", folder: Path, *languages: Language) -> Prompter:
        source, target = languages
        return LocalPrompter(
            folder,
            generator.prompt,
            generator.system_prompt,
            source,
            target,
            generator.max_tokens,
            generator.add_bos,
        )

    @staticmethod
    def check(generator: "Generator") -> None:
        """Raise a ValueError for settings that it cannot run."""
        return

    @staticmethod
    def converted_precision(precision: str) -> str | None:
        """The precision to convert the model to for CTranslate2, if the engine loads that form."""
        return None

    @staticmethod
    def environment(generator: "Generator", has_gpus: bool) -> str | None:
        """The one of envs/ that it needs, if any."""
        return None

    @staticmethod
    def demand(generator: "Generator", samples: float) -> Demand:
        """`samples` is the number for each paragraph, over the number of shards."""
        return Demand(cores=None, gigabytes=(16, 0), minutes=(30, 1000 * samples))

    @staticmethod
    def gigabytes(setup: Setup) -> float:
        """The memory that it takes once it runs, which is float32 on a CPU."""
        files = sum(path.stat().st_size for path in weight_files(setup.folder))
        return 2 * files / 1e9 + CACHE_GIGABYTES


def llm_demand(generator: "Generator", samples: float, minutes_per_sample: float) -> Demand:
    """An LLM's demand on large GPUs. The minutes are for a megabyte, or half a million tokens."""
    size = generator.gigabytes or TYPICAL_GIGABYTES
    return Demand(
        nodes="large",
        gpus=generator.tensor_parallel,
        cores=None,
        gigabytes=(16 + size / 2, 0.01 * samples),
        minutes=(20 + size / 5, minutes_per_sample * samples),
        weights=generator.gigabytes or 0,
    )
