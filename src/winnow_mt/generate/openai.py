"""A model behind an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any
from urllib.parse import urlsplit

from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Prompt, Request, Result
from winnow_mt.generate.prompts import Prompter, Sample
from winnow_mt.languages import Language
from winnow_mt.select.checks import MARKER

RETRIES = 6  # the client backs off, and obeys Retry-After
# Other hosts get a key only if the config names its variable: this one is for OpenAI.
DEFAULT_KEY, DEFAULT_KEY_HOSTS = (
    "OPENAI_API_KEY",
    ("api.openai.com", "localhost", "127.0.0.1", "::1"),
)
BYTES_PER_TOKEN = 3  # the server's tokenizer is unknown; this is on the safe side
BREAK = "\u200b"  # a zero-width space, which keeps a marker from being a control token
# Whether to switch off the model's sampling defaults, and whether to ask for many choices.
DIALECTS = [(True, True), (True, False), (False, True), (False, False)]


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


class Engine:
    def __init__(self, url: str, model: str, key_variable: str | None, concurrency: int) -> None:
        from openai import OpenAI

        if key_variable and key_variable not in os.environ:
            raise WinnowError(f"{key_variable}, which should hold the key for {url}, is not set")
        is_trusted = key_variable or urlsplit(url).hostname in DEFAULT_KEY_HOSTS
        self.key = os.environ.get(key_variable or DEFAULT_KEY, "").strip() if is_trusted else ""
        self.url, self.model, self.dialect = url, model, 0
        self.client = OpenAI(base_url=url, api_key=self.key or "none", max_retries=RETRIES)
        self.pool = ThreadPoolExecutor(concurrency)

    def generate(self, requests: Sequence[Request]) -> Iterator[Result]:
        jobs = enumerate(requests)
        for done in as_completed([self.pool.submit(self._run, *job) for job in jobs]):
            yield done.result()

    def _run(self, index: int, request: Request) -> Result:
        samples: list[Sample] = []
        while len(samples) < request.count:  # a server may ignore `n`
            reply = self._ask(request, len(samples))
            if not reply.choices:
                raise WinnowError(f"{self.url} answered without a completion")
            tokens = reply.usage.completion_tokens // len(reply.choices) if reply.usage else 0
            samples += [
                Sample(
                    text=c.message.content or "",
                    tokens=tokens,
                    truncated=c.finish_reason == "length",
                )
                for c in reply.choices
            ]
        return index, samples[: request.count]

    def _ask(self, request: Request, done: int) -> Any:
        from openai import APIError, BadRequestError, UnprocessableEntityError

        # vLLM and llama.cpp fill what a request omits from their own defaults.
        neutral = {"top_k": request.top_k, "min_p": 0, "repetition_penalty": 1, "repeat_penalty": 1}
        for dialect in range(self.dialect, len(DIALECTS)):
            is_neutral, is_many = DIALECTS[dialect]
            try:
                reply = self.client.chat.completions.create(
                    model=self.model,
                    messages=request.prompt,
                    n=request.count - done if is_many else 1,
                    seed=request.seed + done,
                    temperature=request.temperature,
                    top_p=request.top_p,
                    max_tokens=request.max_tokens,
                    extra_body=neutral if is_neutral else None,
                )
            except APIError as error:
                problem = str(error).replace(self.key, "***") if self.key else str(error)
                if not isinstance(error, BadRequestError | UnprocessableEntityError):
                    break
            else:
                self.dialect = dialect
                return reply
        # Raised out here, so that no traceback holds the server's words, which may quote the key.
        raise WinnowError(f"{self.url} failed: {problem}")

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)
        self.client.close()
