"""Which fields an OpenAI-compatible server takes in a request, as learned from its errors."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from winnow_mt.generate.engine import Request

# vLLM and llama.cpp fill what a request omits from their own defaults, so these are sent switched
# off. OpenAI's protocol does not have them.
EXTENSIONS = {"top_k": 0, "min_p": 0, "repetition_penalty": 1, "repeat_penalty": 1}
# A sampling setting may be left out only at the value that has no effect.
NEUTRAL = {"temperature": 1, "top_p": 1, **EXTENSIONS}
UNSUPPORTED = re.compile(r"Unsupported (?:parameter|value): \\?'(\w+)")  # OpenAI's wording

Body = dict[str, Any]


@dataclass(frozen=True)
class Rejection:
    """A server's error about a request, with the status 400 or 422."""

    message: str
    parameter: str | None

    @property
    def unsupported(self) -> str | None:
        """The field that the server says the model does not take, at all or at this value."""
        match = UNSUPPORTED.search(self.message)
        return match[1] if match else None

    def names(self, name: str) -> bool:
        if self.parameter:
            return name == self.parameter
        return re.search(rf"\b{name}\b", self.message) is not None

    def advice(self, body: Body) -> str:
        """What to set, if the server blames a sampling setting that cannot be left out."""
        for name, neutral in NEUTRAL.items():
            if body.get(name, neutral) != neutral and self.names(name):
                return (
                    f"\nIf the model does not take {name} {body[name]}, give its generator "
                    f"`engine_args: {{{name}: {neutral}}}`, which applies to every request."
                )
        return ""


@dataclass
class Dialect:
    """The fields that a server has refused, and those that it has accepted."""

    engine_args: Mapping[str, Any]
    refused: set[str] = field(default_factory=set)
    accepted: set[str] = field(default_factory=set)
    # Not until a reply shows that the server is not llama.cpp. With `n`, that counts the tokens
    # of one choice only, and its build 9222 aborts if the prompt is too long.
    may_send_n: bool = False

    def body(self, request: Request, done: int, refused: set[str]) -> Body:
        """The fields that ask for a request's remaining samples, without the `refused` ones."""
        body: Body = {
            **EXTENSIONS,
            "top_k": request.top_k,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed + done,
            **self.engine_args,
        }
        for name, neutral in NEUTRAL.items():
            if name in refused and body[name] == neutral:
                del body[name]
        # The older name goes first, since Ollama ignores the newer one without an error.
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        body[limit] = request.max_tokens
        if self.may_send_n and request.count - done > 1 and "n" not in refused:
            body["n"] = request.count - done
        return body

    def revised(self, refused: set[str], body: Body, rejection: Rejection) -> set[str] | None:
        """The fields to do without in the next attempt, or None if no such change can help."""
        neutral = {name for name, value in NEUTRAL.items() if body.get(name) == value}
        if name := rejection.unsupported:
            if name in neutral or (name in ("n", "max_tokens") and name in body):
                return refused | {name}
            return None
        # An extension that the server took before is not what it objects to now.
        extensions = (neutral & set(EXTENSIONS)) - self.accepted
        if named := {name for name in extensions if rejection.names(name)}:
            return refused | named
        # Some errors name no field. Doing without `n` changes no setting, so it is tried first.
        if "n" in body:
            return refused | {"n"}
        if extensions and not rejection.parameter:
            return refused | extensions
        return None

    def learn(self, refused: set[str], body: Body, is_llama_cpp: bool) -> None:
        """Keep what an attempt that succeeded has shown. One that failed shows nothing."""
        self.refused.update(refused)
        self.accepted.update(body)
        self.may_send_n = not is_llama_cpp
