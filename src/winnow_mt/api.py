"""Winnow from Python, in this process. docs/python.md is the guide."""

import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from winnow_mt.config.options import (
    TESTSET,
    CorpusOptions,
    EvaluationOptions,
    MetricOptions,
    Options,
    SystemOptions,
    configure,
    default_preset,
    read_config,
)
from winnow_mt.core.segment import Segment
from winnow_mt.errors import WinnowError
from winnow_mt.evaluate.comparison import by_system
from winnow_mt.evaluate.paragraphs import write_outputs
from winnow_mt.pipeline.evaluation import gather
from winnow_mt.runtime.progress import Outlet, reporting
from winnow_mt.tables import segments_table
from winnow_mt.tasks.cleaning import bitexts, clean_corpus
from winnow_mt.tasks.evaluating import compare_outputs
from winnow_mt.tasks.paragraphs import Paragraphs
from winnow_mt.tasks.scoring import score_texts
from winnow_mt.tasks.workspace import Workspace, new_runner, passing_workspace
from winnow_mt.text.decoding import normalise, tidy
from winnow_mt.text.languages import language

GIVEN = Path("given")  # stands for a file whose texts a call passes in memory


class Winnow:
    """A system in one direction. Its work goes to the same store as that of the commands."""

    def __init__(
        self,
        source: str,
        target: str,
        preset: str | None = None,
        *,
        samples: int | None = None,
        metrics: Sequence[str] | Mapping[str, float] | None = None,
        cascade: bool | None = None,
        recombine: bool | None = None,
        config: Mapping[str, Any] | str | Path | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        self._settings = read_config(config)
        self._first_corpus = next(iter(self._settings.get("corpora") or ()), None)
        if preset := preset or default_preset(self._settings):
            self._settings["preset"] = preset
        self._settings["verify"] = False  # no report outlasts a call, so each would verify again
        if metrics is not None and not isinstance(metrics, Mapping):
            metrics = dict.fromkeys(_listed(metrics, "metrics"), 1)
        self._testset = {"path": str(GIVEN), "source": source, "target": target}
        self._options = SystemOptions(
            self._testset, samples, metrics, cascade=cascade, recombine=recombine
        )
        self._selecting = replace(self._options, samples=None, candidates=[GIVEN])
        configure(self._settings, self._selecting)  # so that a fault in the config shows here
        self._languages, self._progress = (language(source), language(target)), progress
        self._runner = new_runner(threads, keeps_models=True)
        self._resources = tempfile.TemporaryDirectory(prefix="winnow-")
        weakref.finalize(self, self._resources.cleanup)
        weakref.finalize(self, self._runner.session.free)

    def translate(self, paragraphs: Iterable[str]) -> list[str]:
        """The best translation of each paragraph, as `winnow translate` chooses it."""
        with self._on_paragraphs(paragraphs, self._options) as work:
            return work.best()

    def sample(self, paragraphs: Iterable[str]) -> list[list[str]]:
        """Each paragraph's candidates, unchecked. Any greedy output comes first."""
        with self._on_paragraphs(paragraphs, self._options) as work:
            return work.candidates()

    def select(self, paragraphs: Iterable[str], pools: Iterable[Sequence[str]]) -> list[str]:
        """The best of each paragraph's candidates, by the system's checks and metrics."""
        candidates = [_texts(pool, "a pool") for pool in pools]
        with self._on_paragraphs(paragraphs, self._selecting, candidates) as work:
            return work.best()

    def post_edit(self, paragraphs: Iterable[str], drafts: Iterable[str]) -> list[str]:
        """Each draft, or an edit of it that the metrics prefer, as `winnow translate --draft`."""
        pools = [[draft] for draft in _texts(drafts, "drafts")]
        with self._on_paragraphs(paragraphs, replace(self._options, draft=GIVEN), pools) as work:
            return work.best()

    def score(
        self,
        sources: Iterable[str],
        translations: Iterable[str],
        metric: str,
        references: Iterable[str] | None = None,
    ) -> list[float | None]:
        """A metric's own score for each pair: lower is better for MetricX."""
        sides = _aligned(sources=sources, translations=translations, references=references)
        with self._reporting():
            return score_texts(
                self._runner,
                configure(self._settings, MetricOptions(metric)),
                self._languages,
                sides["sources"],
                sides["translations"],
                sides.get("references"),
                resources=Path(self._resources.name),
            )

    def evaluate(
        self,
        sources: Iterable[str],
        translations: Mapping[str, Iterable[str]],
        references: Iterable[str] | None = None,
        *,
        metrics: Sequence[str] | None = None,
        baseline: str | None = None,
    ) -> dict[str, dict[str, Any]]:
        """Each system's scores, intervals and p-values, as `winnow evaluate --json` prints them."""
        if not (isinstance(translations, Mapping) and translations):
            raise WinnowError("translations must map the name of each system to its texts")
        systems = {f"translations by {name}": texts for name, texts in translations.items()}
        sides = _aligned(sources=sources, references=references, **systems)
        kept = [index for index, source in enumerate(sides["sources"]) if source]
        if not kept:
            raise WinnowError("there is no text to evaluate")
        given = sides.get("references", [""] * len(sides["sources"]))
        segments = [
            Segment(sides["sources"][i], paragraph=i, references=(given[i],) if given[i] else ())
            for i in kept
        ]
        options = EvaluationOptions(
            self._testset | {"reference": [] if references is None else [str(GIVEN)]},
            outputs=dict.fromkeys(translations, str(GIVEN)),
            metrics=None if metrics is None else _listed(metrics, "metrics"),
            baseline=baseline,
        )
        texts = {name: sides[key] for name, key in zip(translations, systems, strict=True)}
        with self._workspace(options) as workspace:
            path = workspace.give(gather(workspace.plan, TESTSET))
            source, target = self._languages
            write_outputs(path, segments_table(segments), texts, source.code, target.code)
            return by_system(compare_outputs(workspace))

    def clean(
        self,
        files: Sequence[str | Path],
        output: str | Path,
        *,
        columns: tuple[int, int] | None = None,
        metric: str | None = None,
        threshold: float | None = None,
        keep: float | None = None,
        exclude: Sequence[str | Path] = (),
        lid_model: str | Path | None = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """Clean a corpus into the folder `output`, as `winnow clean`, and return its summary."""
        source, target = self._languages
        options = CorpusOptions(
            source.code,
            target.code,
            like=self._first_corpus,
            files=bitexts(_paths(files, "files"), source.code, target.code, columns),
            metric=metric,
            threshold=threshold,
            keep=keep,
            exclude=_paths(exclude, "exclude"),
            lid_model=Path(lid_model) if lid_model else None,
            encoding=encoding,
        )
        with self._reporting():
            return clean_corpus(self._runner, configure(self._settings, options), Path(output))

    def close(self) -> None:
        """Unload its models, and give back any GPU. A later call loads them again."""
        self._runner.session.free()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reporting(self) -> AbstractContextManager[None]:
        return reporting(Outlet(sys.stderr, is_quiet=not self._progress))

    @contextmanager
    def _workspace(self, options: Options) -> Iterator[Workspace]:
        config, resources = configure(self._settings, options), Path(self._resources.name)
        with self._reporting(), passing_workspace(self._runner, config, resources) as workspace:
            yield workspace

    @contextmanager
    def _on_paragraphs(
        self, paragraphs: Iterable[str], options: Options, pools: list[list[str]] | None = None
    ) -> Iterator[Paragraphs]:
        sources = [normalise(text).strip() for text in _listed(paragraphs, "paragraphs")]
        with self._workspace(options) as workspace:
            yield Paragraphs(workspace, sources, pools)


def _listed(texts: Iterable[str], what: str) -> list[str]:
    if isinstance(texts, str):  # or each character would be a text
        raise WinnowError(f"{what} must be a list of strings, not one string")
    return list(texts)


def _paths(files: Sequence[str | Path], what: str) -> list[Path]:
    if isinstance(files, str | Path):
        raise WinnowError(f"{what} must be a list of paths, not one path")
    return list(map(Path, files))


def _texts(texts: Iterable[str], what: str) -> list[str]:
    return [tidy(normalise(text)) for text in _listed(texts, what)]


def _aligned(**sides: Iterable[str] | None) -> dict[str, list[str]]:
    """The sides that were given, which must have as many texts as each other."""
    texts = {name: _texts(side, name) for name, side in sides.items() if side is not None}
    if len(set(map(len, texts.values()))) > 1:
        raise WinnowError("there are " + ", ".join(f"{len(v)} {k}" for k, v in texts.items()))
    return texts
