"""A model behind an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from winnow_mt.errors import WinnowError
from winnow_mt.generate.dialect import Dialect, Rejection
from winnow_mt.generate.engine import Engine, Request, Result, Setup
from winnow_mt.generate.prompts import Prompt, Prompter, Sample
from winnow_mt.runtime.demand import Demand
from winnow_mt.text.languages import Language
from winnow_mt.text.markers import MARKER

if TYPE_CHECKING:
    from winnow_mt.generate.settings import Generator

RETRIES = 6  # the client backs off, and obeys Retry-After
# Other hosts get a key only if the config names its variable: this one is for OpenAI.
DEFAULT_KEY, DEFAULT_KEY_HOSTS = (
    "OPENAI_API_KEY",
    ("api.openai.com", "localhost", "127.0.0.1", "::1"),
)
# The fields of a request that `engine_args` may not replace.
REQUEST_FIELDS = ("model", "messages", "n", "seed", "stream", "max_tokens", "max_completion_tokens")
BYTES_PER_TOKEN = 3  # the server's tokenizer is unknown; this is on the safe side
BREAK = "\u200b"  # a zero-width space, which keeps a marker from being a control token
# The finish reasons of a whole answer: OpenAI's, those of other servers, and none at all.
NORMAL_ENDS = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", None)
# Errors that stand for an answer: a content filter blocked the prompt, or thinking hit the limit.
FILTER_CODES = ("content_filter", "invalid_prompt")
OUT_OF_TOKENS = "Could not finish the message because max_tokens"


class ServedPrompter(Prompter):
    def __init__(
        self,
        template: str,
        system_prompt: str | None,
        source: Language,
        target: Language,
        max_tokens: int,
    ) -> None:
        super().__init__(template, system_prompt, source, target)
        self.max_tokens, self.source_budget = max_tokens, max_tokens * 2 // 3

    def literal(self, text: str) -> str:
        return MARKER.sub(lambda match: match[0][0] + BREAK + match[0][1:], text)

    def frame(self, message: str) -> Prompt:
        return [{"role": role, "content": text} for role, text in (*self.system, ("user", message))]

    def read(self, continuations: list[Any]) -> list[Sample]:
        samples: list[Sample] = continuations
        return [{**s, "text": re.sub(f"(?<=[<[]){BREAK}", "", s["text"])} for s in samples]

    def length(self, source: str) -> int:
        return len(source.encode()) // BYTES_PER_TOKEN


def _is_whole(choice: Any) -> bool:
    """Whether a choice is an answer that the model ended itself, and no refusal."""
    if choice.finish_reason not in NORMAL_ENDS or choice.message is None:
        return False
    return not choice.message.refusal


class Served(Engine):
    takes = ("engine_args", "url")
    is_local = False

    def __init__(
        self,
        url: str,
        model: str,
        key_variable: str | None,
        concurrency: int,
        engine_args: Mapping[str, Any] | None = None,
    ) -> None:
        from openai import OpenAI

        if key_variable and key_variable not in os.environ:
            raise WinnowError(f"{key_variable}, which should hold the key for {url}, is not set")
        is_trusted = key_variable or urlsplit(url).hostname in DEFAULT_KEY_HOSTS
        self.key = os.environ.get(key_variable or DEFAULT_KEY, "").strip() if is_trusted else ""
        self.url, self.model, self.dialect = url, model, Dialect(engine_args or {})
        self.client = OpenAI(base_url=url, api_key=self.key or "none", max_retries=RETRIES)
        self.pool = ThreadPoolExecutor(concurrency)

    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        jobs = enumerate(requests)
        for done in as_completed([self.pool.submit(self._run, *job) for job in jobs]):
            yield done.result()

    def _run(self, index: int, request: Request) -> Result:
        samples: list[Sample] = []
        while len(samples) < request.count:  # a server may ignore `n`
            samples += self._ask(request, done=len(samples))
        return index, samples[: request.count]

    def _ask(self, request: Request, done: int) -> list[Sample]:
        """At least one more sample, from the first form of the request that the server takes."""
        from openai import APIError, BadRequestError, UnprocessableEntityError

        refused: set[str] | None = set(self.dialect.refused)
        while refused is not None:
            body = self.dialect.body(request, done, refused)
            try:
                reply = self.client.chat.completions.create(
                    model=self.model, messages=request.prompt, extra_body=body
                )
            except APIError as error:
                problem = str(error).replace(self.key, "***") if self.key else str(error)
                if not isinstance(error, BadRequestError | UnprocessableEntityError):
                    break
                if error.code in FILTER_CODES or OUT_OF_TOKENS in problem:
                    return [Sample(text="", tokens=0, truncated=True)] * (request.count - done)
                rejection = Rejection(message=str(error), parameter=error.param)
                problem += rejection.advice(body)
                refused = self.dialect.revised(refused, body, rejection)
            else:
                self.dialect.learn(refused, body, is_llama_cpp=hasattr(reply, "timings"))
                return self._samples(reply, request.max_tokens)
        # Raised out here, so that no traceback holds the server's words, which may quote the key.
        raise WinnowError(f"{self.url} failed: {problem}")

    def _samples(self, reply: Any, max_tokens: int) -> list[Sample]:
        if not (choices := reply.choices):
            raise WinnowError(f"{self.url} answered without a completion")
        total = (reply.usage and reply.usage.completion_tokens) or 0
        tokens = total // len(choices)
        return [
            Sample(
                text=(choice.message and choice.message.content) or "",
                tokens=tokens,
                # An answer over the limit is from a server that ignored it.
                truncated=tokens > max_tokens or not _is_whole(choice),
            )
            for choice in choices
        ]

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        self.client.close()

    @classmethod
    def start(cls, generator: "Generator", setup: Setup) -> Self:
        return cls(
            url=str(generator.url),
            model=generator.model,
            key_variable=generator.key_variable,
            concurrency=generator.concurrency,
            engine_args=generator.engine_args,
        )

    @staticmethod
    def prompter(generator: "Generator", folder: Path, *languages: Language) -> ServedPrompter:
        source, target = languages
        return ServedPrompter(
            generator.prompt, generator.system_prompt, source, target, generator.max_tokens
        )

    @staticmethod
    def check(generator: "Generator") -> None:
        if generator.url is None:
            raise ValueError("the openai engine needs a url")
        for name in generator.engine_args:
            if name in REQUEST_FIELDS:
                raise ValueError(f"engine_args cannot hold {name}, which Winnow sets in a request")

    @staticmethod
    def demand(generator: "Generator", samples: float) -> Demand:
        return Demand(cores=None, minutes=(30, 100 * samples))


ENGINE = Served
