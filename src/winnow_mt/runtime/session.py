"""Keeping models loaded from job to job, for as long as memory allows."""

import gc
import sys
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from threading import Event, RLock, Thread
from typing import Any, TypeVar

from winnow_mt.runtime.gpu_claims import held, is_gpu_wanted
from winnow_mt.runtime.gpus import USABLE_SHARE, Gpu, visible_gpus

Model = TypeVar("Model")
Loader = Callable[[tuple[Gpu, ...]], AbstractContextManager[Model]]

# A model has the whole machine to itself, and PyTorch's threads and seed are the process's. So
# the threads of a process take turns with models.
MACHINE = RLock()
IDLE_SECONDS = 5  # before a kept model gives up its GPU to another job


@dataclass
class _Loaded:
    model: Any
    unloading: ExitStack
    gigabytes: float
    is_on_gpu: bool


class _Memory:
    """The models of all sessions, least recently used first: they share one process's memory."""

    def __init__(self) -> None:
        self.loaded: dict[tuple[object, Hashable], _Loaded] = {}
        self.gpus: tuple[Gpu, ...] = ()
        self.last_used = 0.0
        self._claim = ExitStack()

    def prepare(self, gigabytes: float, gpus: int) -> None:
        """Free models until one of that size fits, and claim its GPUs."""
        if gpus and gpus != len(self.gpus):
            self._free_gpus()
        for key in [key for key, entry in self.loaded.items() if entry.is_on_gpu == bool(gpus)]:
            if self._room(on_gpu=bool(gpus)) < gigabytes:
                self.free([key])
        if gpus and not self.gpus:
            self.gpus = tuple(self._claim.enter_context(held(visible_gpus(), gpus)))
            self._claim.callback((ended := Event()).set)
            Thread(target=self._give_way, args=[ended], daemon=True).start()

    def _give_way(self, ended: Event) -> None:
        """Give idle GPUs to a waiting job, which a notebook would otherwise block for ever."""
        while not ended.wait(IDLE_SECONDS):
            is_idle = time.monotonic() - self.last_used > IDLE_SECONDS
            if is_idle and is_gpu_wanted() and MACHINE.acquire(blocking=False):
                try:
                    self._free_gpus()
                finally:
                    MACHINE.release()

    def _free_gpus(self) -> None:
        self.free([key for key, entry in self.loaded.items() if entry.is_on_gpu])

    def free(self, keys: list[tuple[object, Hashable]]) -> None:
        for key in keys:
            self.loaded.pop(key).unloading.close()
        if keys and "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
            gc.collect()
            sys.modules["torch"].cuda.empty_cache()
        if not any(entry.is_on_gpu for entry in self.loaded.values()):
            self._claim.close()
            self.gpus = ()

    def _room(self, on_gpu: bool) -> float:
        if on_gpu:
            taken = sum(entry.gigabytes for entry in self.loaded.values() if entry.is_on_gpu)
            return USABLE_SHARE * sum(gpu.gigabytes for gpu in self.gpus) - taken
        import psutil

        return psutil.virtual_memory().available / 1e9


_memory = _Memory()
_active: ContextVar["Session | None"] = ContextVar("session", default=None)


class Session:
    """The models that a runner keeps. A step in a process of its own was given its GPUs."""

    def __init__(self, claims_gpus: bool) -> None:
        self.claims_gpus = claims_gpus

    @contextmanager
    def active(self) -> Iterator[None]:
        """Make this the session of the steps that this thread runs."""
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    @contextmanager
    def using(
        self, name: Hashable, load: Loader[Model], gigabytes: float, gpus: int
    ) -> Iterator[Model]:
        """Yield the model of that name, loading it if need be on the cards that `load` is given.

        Those are none if the process may use all that it sees.
        """
        key, gpus = (self, name), gpus if self.claims_gpus else 0
        with MACHINE:
            try:
                if key not in _memory.loaded:
                    _memory.prepare(gigabytes, gpus)
                    unloading = ExitStack()
                    model = unloading.enter_context(load(_memory.gpus if gpus else ()))
                    _memory.loaded[key] = _Loaded(model, unloading, gigabytes, bool(gpus))
                _memory.loaded[key] = _memory.loaded.pop(key)
                yield _memory.loaded[key].model
            except BaseException:  # an engine may be left with half of its requests
                self.free({name})
                raise
            finally:
                _memory.last_used = time.monotonic()

    def loaded(self) -> set[Hashable]:
        return {name for session, name in list(_memory.loaded) if session is self}

    def free(self, names: set[Hashable] | None = None) -> None:
        """Unload those models, or else all."""
        if names is None and not self.loaded():  # with no wait for another thread's model
            return
        with MACHINE:
            chosen = self.loaded() if names is None else self.loaded() & names
            _memory.free([(self, name) for name in chosen])


@contextmanager
def current_session() -> Iterator[Session]:
    """The runner's session, or else one that ends with the block."""
    if session := _active.get():
        yield session
        return
    session = Session(claims_gpus=False)
    try:
        yield session
    finally:
        session.free()
