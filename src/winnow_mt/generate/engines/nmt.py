"""The NMT models that Winnow trains, on CTranslate2: with language tags, and beams in batches."""

import ctypes
import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Engine, Request, Result, Setup
from winnow_mt.generate.prompts import Prompt, Prompter, Sample
from winnow_mt.runtime.demand import Demand
from winnow_mt.runtime.gpus import cuda_index, fitting, wanted_device
from winnow_mt.text.languages import Language, is_same_language

if TYPE_CHECKING:
    from winnow_mt.generate.settings import Generator

ABOUT, PIECES = "nmt.json", "sentencepiece.model"
END, END_TOKEN = 2, "</s>"
BATCH_SENTENCES = {"cpu": 16, "cuda": 128}
# On a GPU, CTranslate2's top-p takes at most 8,192 classes, and its top-k holds those that it keeps
# in 48 KB of shared memory.
MAX_GPU_TOP_K = 4096
ROUND_BATCHES = 16  # for each copy of the model, before the results are stored


class NmtPrompter(Prompter):
    """A prompt is the target's tag, then the encoder's input."""

    is_seq2seq = True

    def __init__(self, folder: Path, source: Language, target: Language, max_tokens: int) -> None:
        from sentencepiece import SentencePieceProcessor

        super().__init__("$source", None, source, target)
        if not (folder / ABOUT).is_file():
            raise WinnowError(
                f"{folder} has no {ABOUT}: the nmt engine runs models that Winnow trained"
            )
        about = json.loads((folder / ABOUT).read_bytes())
        known = sorted(about["directions"], key=lambda pair: pair != [source.code, target.code])
        for first, second in known:
            if is_same_language(first, source.code) and is_same_language(second, target.code):
                self.tags: list[int] = [about["tags"][second], about["tags"][first]]
                break
        else:
            pairs = ", ".join(map("-".join, known))
            raise WinnowError(
                f"{folder} cannot translate {source.code}-{target.code}; it has {pairs}"
            )
        self.pieces = SentencePieceProcessor(str(folder / PIECES))
        self.stop_ids, self.window = [END], about["max_length"]
        self.max_length = self.window
        self.max_tokens = self.source_budget = min(max_tokens, self.window - 2)  # less tag and end

    def literal(self, text: str) -> str:
        return text  # SentencePiece never makes a control token of text

    def frame(self, message: str) -> Prompt:
        return self.tags + self.pieces.encode(message)

    def length(self, source: str) -> int:
        return len(self.pieces.encode(source))

    def read(self, continuations: list[Any]) -> list[Sample]:
        def text(ids: list[int]) -> str:
            return self.pieces.decode([index for index in ids if index < len(self.pieces)])

        return [
            Sample(text=text(ids), tokens=len(ids), truncated=ids[-1:] != [END])
            for ids in continuations
        ]


def _fits_gpu(generator: "Generator") -> bool:
    """Cutting the vocabulary down for a GPU would change the distribution that was asked for."""
    if not generator.samples:
        return True
    return generator.top_k <= MAX_GPU_TOP_K if generator.top_k else generator.top_p == 1


def _device(python: Path | None, count_gpus: Callable[[], int]) -> str:
    """`python` is that of the environment with cuBLAS, which only a job for a GPU has."""
    if python is None or wanted_device() == "cpu":
        return "cpu"
    # CTranslate2 will look for it by name.
    ctypes.CDLL(str(next(python.parents[1].rglob("libcublas.so.12"))))
    if not count_gpus():
        raise WinnowError("this job was given a GPU, but CTranslate2 finds none")
    return "cuda"


class Nmt(Engine):
    takes = ("int8", "beam")
    can_edit = False  # it has no prompt

    def __init__(self, setup: Setup) -> None:
        import ctranslate2

        self.library, self.setup = ctranslate2, setup
        self.device = _device(setup.python, ctranslate2.get_cuda_device_count)
        self.vocabulary = json.loads((setup.folder / "shared_vocabulary.json").read_bytes())
        self.ids = {token: index for index, token in enumerate(self.vocabulary)}
        self.model: Any = None
        # A tag's log-probability is about that of a guess among the targets; this is well below.
        targets = {
            target for _, target in json.loads((setup.folder / ABOUT).read_bytes())["directions"]
        }
        self.lowest_tag_score = -0.3 - 2 * math.log(len(targets))

    def _load(self, copies: int) -> None:
        if self.model is None or self.model.num_translators != copies:
            automatic = "float16" if self.device == "cuda" else "float32"
            self.model = self.library.Translator(
                str(self.setup.folder),
                self.device,
                device_index=cuda_index(self.setup.gpus[0]) if self.setup.gpus else 0,
                compute_type=automatic if self.setup.precision == "auto" else self.setup.precision,
                inter_threads=copies,
                intra_threads=self.setup.threads // copies,
            )

    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        with fitting(self.setup.folder, "end other programs that use the card, or lower beam"):
            yield from self._generate(requests)

    def _generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        if searched := [i for i, request in enumerate(requests) if not request.temperature]:
            self._load(self.setup.threads if self.device == "cpu" else 1)
            yield from self._search(requests, searched)
        for index, request in enumerate(requests):
            if request.temperature:
                self._load(1)  # there is one seed a process
                yield index, self._sample(request)

    def _search(self, requests: Sequence[Request], indices: list[int]) -> Iterator[Result]:
        size = ROUND_BATCHES * BATCH_SENTENCES[self.device] * self.model.num_translators
        indices = sorted(indices, key=lambda i: (requests[i][1:], len(requests[i].prompt)))
        for _, members in groupby(indices, lambda i: requests[i][1:]):
            alike = list(members)
            for start in range(0, len(alike), size):
                chosen = alike[start : start + size]
                best = self._beams([requests[index] for index in chosen])
                yield from ((index, [self._ids(b)]) for index, b in zip(chosen, best, strict=True))

    def _beams(self, requests: Sequence[Request]) -> list[list[str]]:
        """The hypotheses that fairseq would choose.

        Its mean score counts the forced tag, and an end token forced on a hypothesis that is cut.
        CTranslate2's counts neither, so where they could matter, the rivals are scored again.
        """
        beam = requests[0].beam
        results = self._translate(requests, beam_size=beam, num_hypotheses=beam, return_scores=True)
        rivals = [_rivals(result, self.lowest_tag_score) for result in results]
        doubts = [
            (row, tokens) for row, beams in enumerate(rivals) if beams[1:] for tokens in beams
        ]
        scored = self.model.score_batch(
            self._sides([requests[row] for row, _ in doubts])[0],
            [tokens[: len(tokens) - (tokens[-1] == END_TOKEN)] for _, tokens in doubts],
            max_batch_size=BATCH_SENTENCES[self.device],
            max_input_length=0,
        )
        scores = iter([fmean(result.log_probs) for result in scored])
        return [
            max(beams, key=lambda _: next(scores)) if beams[1:] else beams[0] for beams in rivals
        ]

    def _sample(self, request: Request) -> list[list[int]]:
        self.library.set_random_seed(request.seed)
        [result] = self._translate(
            [request],
            beam_size=1,
            num_hypotheses=request.count,
            sampling_topk=min(request.top_k, len(self.vocabulary)),
            sampling_topp=request.top_p,
            sampling_temperature=request.temperature,
        )
        sequences = list(map(self._ids, result.hypotheses))
        random.Random(request.seed).shuffle(sequences)  # they come sorted by likelihood
        return sequences

    def _sides(self, requests: Sequence[Request]) -> tuple[list[list[str]], list[list[str]]]:
        prompts = [[self.vocabulary[index] for index in request.prompt] for request in requests]
        return [prompt[1:] for prompt in prompts], [prompt[:1] for prompt in prompts]

    def _translate(self, requests: Sequence[Request], **options: Any) -> Any:
        return self.model.translate_batch(
            *self._sides(requests),
            max_batch_size=BATCH_SENTENCES[self.device],
            max_input_length=0,
            max_decoding_length=requests[0].max_tokens + 1,
            return_end_token=True,
            **options,
        )

    def _ids(self, tokens: list[str]) -> list[int]:
        return [self.ids[token] for token in tokens[1:]]

    def close(self) -> None:
        self.model = None

    @staticmethod
    def prompter(generator: "Generator", folder: Path, *languages: Language) -> NmtPrompter:
        source, target = languages
        return NmtPrompter(folder, source, target, generator.max_tokens)

    @staticmethod
    def environment(generator: "Generator", has_gpus: bool) -> str | None:
        return "cublas" if has_gpus and _fits_gpu(generator) else None

    @staticmethod
    def demand(generator: "Generator", samples: float) -> Demand:
        if _fits_gpu(generator):
            return Demand("small", gpus=1, cores=None, gigabytes=(8, 0), minutes=(15, 10 * samples))
        advice = f"give it a top_k from 1 to {MAX_GPU_TOP_K}, such as 256"
        return Engine.demand(generator, samples)._replace(gpu_advice=advice)


def _rivals(result: Any, lowest_tag_score: float) -> list[list[str]]:
    """The hypotheses that could be fairseq's choice, whatever the tag's score."""
    if any(tokens[-1] != END_TOKEN for tokens in result.hypotheses):
        return result.hypotheses
    first, best = result.hypotheses[0], result.scores[0]
    lowest = best + lowest_tag_score / len(first)
    ranked = zip(result.hypotheses, result.scores, strict=True)
    return [tokens for tokens, score in ranked if score + lowest_tag_score / len(tokens) >= lowest]


ENGINE = Nmt
