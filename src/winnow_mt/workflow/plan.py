"""The files and settings of the jobs that translate and score."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from winnow_mt.config.presets import load_config
from winnow_mt.config.schema import TestSet
from winnow_mt.config.yaml import checked_content
from winnow_mt.datasets import DOWNLOADS as NAMED
from winnow_mt.datasets import sacrebleu_pair
from winnow_mt.errors import ERROR_FILE, WinnowError
from winnow_mt.fetching import ModelSource
from winnow_mt.files import file_digest
from winnow_mt.formats.lines import require_file
from winnow_mt.gpus import wanted_device
from winnow_mt.languages import language
from winnow_mt.models import folder_stamp, is_folder
from winnow_mt.shards import shard_names
from winnow_mt.steps.download import downloaded
from winnow_mt.workflow.guards import check_inputs, require_safe_inputs
from winnow_mt.workflow.inventory import Inventory

WINNOW = shlex.join([sys.executable, "-m", "winnow_mt"])
DOWNLOADS = "resources/testsets/"
COMET = "resources/envs/comet.txt"
VERIFIABLE = ("kiwi", "comet", "metricx", "remedy")


@contextmanager
def exiting_on_error() -> Iterator[None]:
    """Snakemake would print a traceback."""
    try:
        yield
    except WinnowError as error:
        if ERROR_FILE in os.environ:
            Path(os.environ[ERROR_FILE]).write_text(str(error))
        sys.exit(f"Error: {error}")


def some(files: list[str], reason: str) -> list[str]:
    """The files of a target, which must not pass for done by having none."""
    with exiting_on_error():
        if not files:
            raise WinnowError(f"this target has nothing to make: {reason}")
    return files


class Plan:
    """The files and settings of each job."""

    def __init__(
        self,
        settings: Mapping[str, Any],
        files: Iterable[Path],
        locate: Callable[[str], str],
        default_resources: Mapping[str, str],
    ) -> None:
        """`files` held the settings. `locate` adds a module's prefix to a path, as rules do."""
        self.locate = locate
        with exiting_on_error():
            for file in files:
                checked_content(Path(file))
            config = load_config(settings)
            cluster = config.cluster.with_defaults(default_resources)
            self.config = config = config.model_copy(update={"cluster": cluster})
            wanted_device()  # a misspelt one is an error
            inventory = Inventory(config)
            if missing := inventory.missing_files():
                raise WinnowError("\n".join(missing))
            require_safe_inputs(config, Path(locate("results/")))
            self._require_unseen_testsets()
            for name in config.systems:
                for testset in config.testsets_of(name):
                    self.stamps(self.inputs(name, testset))
            for name, entry in inventory.testsets().items():
                self.stamps(self.testset_files(name) + self.evaluation_inputs(name))
                if not entry.path and (known := str(entry.name).lower()) not in NAMED:
                    sacrebleu_pair(known, language(entry.source), language(entry.target))

    def located(self, paths: Any) -> str:
        """A structure of the workflow's own paths and of names, as JSON for a step."""

        def walk(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: walk(inner) for key, inner in value.items()}
            if isinstance(value, str):
                return self.locate(value) if "/" in value else value
            return list(map(walk, value))

        return json.dumps(walk(paths))

    def shards(self, testset: str) -> list[str]:
        return shard_names(self.config.shards_of(testset))

    def _require_unseen_testsets(self) -> None:
        """Stopping early on a test set would inflate its scores. A copy of its file counts too."""

        def identity(testset: TestSet) -> tuple[str, ...]:
            origin = testset.path or str(testset.name).lower()
            languages = (language(code).base for code in (testset.source, testset.target))
            return origin if testset.is_remote else _stamp(origin), *languages

        tested = {identity(testset): name for name, testset in self.config.testsets.items()}
        for model in self.config.wanted_models():
            for testset in self.config.validation(model):
                if name := tested.get(identity(testset)):
                    raise WinnowError(f"models.{model}: it would validate on the test set '{name}'")

    def check_inputs(self, executor: str) -> None:
        with exiting_on_error():
            if executor == "slurm":
                from winnow_mt.preflight import examine

                if (findings := examine(self.config, on_cluster=True)).problems:
                    raise WinnowError(f"nothing was queued.\n{findings}")
            for notice in Inventory(self.config).gpu_notices(on_cluster=executor != "local"):
                print(notice, flush=True)
            if ERROR_FILE not in os.environ:  # or a command has checked them
                check_inputs(self.config)

    def translation(self, system: str, testset: str) -> str:
        return f"results/{system}/{testset}/translation.{self.config.testsets[testset].suffix}"

    def testsets_ending(self, suffix: str) -> list[str]:
        return [name for name, testset in self.config.testsets.items() if testset.suffix == suffix]

    def testset(self, name: str) -> TestSet:
        """A test set's settings, with the path of its download if it has one."""
        testset = self.config.all_testsets[name]
        return downloaded(testset, self.locate(DOWNLOADS + name)) if testset.is_remote else testset

    def testset_files(self, name: str) -> list[str]:
        folder, files = self.locate(DOWNLOADS), self.testset(name).files
        return [*dict.fromkeys(DOWNLOADS + name if f.startswith(folder) else f for f in files)]

    def candidate_files(self, system: str, testset: str) -> list[str]:
        return self.config.systems[system].candidates.get(testset, [])

    def inputs(self, system: str, testset: str) -> list[str]:
        return self.testset_files(testset) + self.candidate_files(system, testset)

    def watched(self, files: Iterable[str]) -> list[str]:
        """Users' files as a rule's input. They take no module's prefix.

        Snakemake would take braces in a name for a wildcard.
        """
        paths = (
            file
            if file.startswith(DOWNLOADS) or self.locate(file) == file
            else os.path.abspath(file)
            for file in files
        )
        return [path for path in paths if "{" not in path]

    def evaluation_inputs(self, testset: str) -> list[str]:
        evaluation = self.config.evaluation
        return [*evaluation.outputs.get(testset, {}).values(), *evaluation.scores.get(testset, ())]

    def stamps(self, files: Iterable[str]) -> list[str]:
        """Digests of users' files: by its time alone, an older file put in place goes unseen."""
        return [_stamp(file) for file in files if not file.startswith(DOWNLOADS)]

    def hypotheses(self, system: str, testset: str, shard: str) -> list[str]:
        """In the order that breaks ties: the user's files, then each generator."""
        files = f"results/{system}/{testset}/work/files.parquet"
        draft = self.config.systems[system].draft
        folder = f"results/_shared/{testset}/" + (f"edits/{draft}" if draft else "samples")
        return [files] * bool(self.candidate_files(system, testset)) + [
            f"{folder}/{generator}/{shard}.parquet"
            for generator in self.config.generators_of(system, testset)
        ]

    def drafts(self, system: str, testset: str) -> list[str]:
        draft = self.config.systems[system].draft
        return [f"results/{draft}/{testset}/candidates.parquet"] if draft else []

    def _user(self, role: str, name: str) -> Any:
        return getattr(self.config, role)[name]

    def trained(self, role: str, name: str) -> list[str]:
        """The folder that a generator waits for."""
        is_trained = role == "generators" and self.config.model_of(name)
        return [self.config.generators[name].model] if is_trained else []

    def model_source(self, role: str, name: str) -> str:
        source = ModelSource.of(self._user(role, name))
        if self.trained(role, name):
            source = source.model_copy(update={"model": self.locate(source.model)})
        return source.model_dump_json()

    def model_stamps(self, role: str, name: str) -> list[str]:
        source = ModelSource.of(self._user(role, name))
        folders = [name for name in (source.model, source.tokenizer) if name and is_folder(name)]
        return [] if self.trained(role, name) else [folder_stamp(Path(path)) for path in folders]

    def generator(self, name: str, is_editing: bool = False) -> str:
        unused = {
            "tensor_parallel",
            "gigabytes",
            "concurrency",
            "pairs",
            *["edit_prompt"] * (not is_editing),
        }
        return self.config.generators[name].model_dump_json(exclude=unused)

    def generator_model(self, name: str) -> list[str]:
        return [] if self.config.generators[name].url else [f"resources/generators/{name}.json"]

    def generator_environment(self, name: str, has_gpus: bool = False) -> list[str]:
        environment = self.config.generators[name].needed_environment(has_gpus)
        return [f"resources/envs/{environment}.txt"] if environment else []

    def metric(self, name: str, is_evaluation: bool = False) -> str:
        metric = self.config.metrics[name]
        if is_evaluation and self.config.evaluation.overflow:
            metric = metric.model_copy(update={"overflow": self.config.evaluation.overflow})
        return metric.model_dump_json(exclude={"batch_tokens"})

    def judge(self, name: str) -> str:
        judge = self.config.metrics[name].generator
        return self.config.generators[judge].model_dump_json() if judge else "null"

    def metric_model(self, name: str) -> list[str]:
        if judge := self.config.metrics[name].generator:
            return self.generator_model(judge)
        return [f"resources/metrics/{name}.json"] * bool(self.config.metrics[name].model)

    def metric_environment(self, name: str) -> list[str]:
        if judge := self.config.metrics[name].generator:
            return self.generator_environment(judge)
        return [COMET] * (self.config.metrics[name].kind == "unbabel")

    def upstream_environment(self, name: str) -> list[str]:
        return [COMET] * (self.config.metrics[name].kind in ("kiwi", "comet"))

    def verifications(self, system: str | None = None, metric: str | None = None) -> list[str]:
        """Reports on the metrics that have an upstream: all, or the one that a job waits for."""
        return [
            f"results/{name}/{self.config.testsets_of(name)[0]}/verified/{used}.json"
            for name, settings in self.config.systems.items()
            for used in settings.metrics
            if self.config.metrics[used].kind in VERIFIABLE and self.config.testsets_of(name)
            if system is None or (self.config.verify and (name, used) == (system, metric))
        ]


@cache
def _stamp(file: str) -> str:
    require_file(Path(file))
    return file_digest(Path(file))
