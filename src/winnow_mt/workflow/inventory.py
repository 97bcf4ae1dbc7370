"""The files, models and tools that a whole run of a config would use."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from winnow_mt.config.corpora import Corpus
from winnow_mt.config.models import Llm, Nmt
from winnow_mt.config.schema import Generator, Metric, TestSet
from winnow_mt.config.whole import Config, held_out_name
from winnow_mt.datasets import is_url
from winnow_mt.fetching import ModelSource
from winnow_mt.generate import MAX_GPU_TOP_K
from winnow_mt.gpus import fault_notice, gpu_fault, visible_gpus
from winnow_mt.models import is_folder
from winnow_mt.workflow.demands import generating, scoring


@dataclass
class Inventory:
    config: Config

    def corpora(self) -> dict[str, Corpus]:
        names = map(self.config.corpus_of, self.config.wanted_corpora())
        return {name: self.config.corpora[name] for name in names}

    def testsets(self) -> dict[str, TestSet]:
        config, found = self.config, dict(self.config.testsets)
        for corpus in self.corpora():
            found |= config.excluded_testsets(corpus)
        return found | {
            held_out_name(s): s for m in config.wanted_models() for s in config.validation(m)
        }

    def metrics(self) -> list[str]:
        config, used = self.config, [c.metric for c in self.corpora().values() if c.metric]
        for testset in config.testsets:
            used += [
                m for system in config.systems_of(testset) for m in config.systems[system].metrics
            ]
            used += config.evaluated_by(testset)
        return [*dict.fromkeys(used)]

    def generators(self) -> list[str]:
        config = self.config
        runs = [
            (system, testset)
            for testset in config.testsets
            for system in config.systems_of(testset)
        ]
        used = [generator for run in runs for generator in config.generators_of(*run)]
        judges = filter(None, (config.metrics[name].generator for name in self.metrics()))
        return [*dict.fromkeys([*used, *judges])]

    def models(self) -> dict[str, ModelSource]:
        """Each model that is not trained here, by the record that fetching it writes."""
        config = self.config
        users: dict[str, Generator | Metric | Llm] = {}
        for name in self.generators():
            if not (config.model_of(name) or config.generators[name].url):
                users[f"generators/{name}"] = config.generators[name]
        for name in self.metrics():
            if config.metrics[name].model:
                users[f"metrics/{name}"] = config.metrics[name]
        for name in config.wanted_models():
            if isinstance(entry := config.models[name], Llm):
                users[f"models/{name}"] = entry
        return {f"resources/{record}.json": ModelSource.of(user) for record, user in users.items()}

    def environments(self, has_gpus: bool) -> set[str]:
        config = self.config
        generators = [config.generators[name] for name in self.generators()]
        kinds = {config.metrics[name].kind for name in self.metrics()}
        found: set[str] = {config.models[name].trainer for name in config.wanted_models()}
        found |= {*filter(None, (g.needed_environment(has_gpus) for g in generators))}
        needs_comet = "unbabel" in kinds or (config.verify and kinds & {"kiwi", "comet"})
        return found | ({"comet"} if needs_comet else set())

    def node_kinds(self) -> set[str]:
        demands = [generating(self.config, name, 1) for name in self.generators()]
        demands += [scoring(self.config, SimpleNamespace(metric=name)) for name in self.metrics()]
        return {
            "cpu",
            *(demand.nodes for demand in demands),
            *["small"] * len(self.config.wanted_models()),
        }

    def gpu_notices(self, on_cluster: bool) -> list[str]:
        """Why work that could use a GPU will not."""
        notices = []
        if not on_cluster and (fault := gpu_fault()) and self.node_kinds() != {"cpu"}:
            notices.append(fault_notice(fault))
        for name in self.generators():
            if self.config.generators[name].is_bound_to_cpu and (on_cluster or visible_gpus()):
                notices.append(
                    f"generators.{name} samples on the CPU. For a GPU, give it a top_k "
                    f"from 1 to {MAX_GPU_TOP_K}, such as 256."
                )
        return notices

    def untrained(self) -> list[Nmt | Llm]:
        names = self.config.wanted_models()
        return [
            self.config.models[name]
            for name in names
            if not Path("results/_models", name, "model").exists()
        ]

    def files(self) -> list[str]:
        """The user's own."""
        config = self.config
        files = [file for testset in self.testsets().values() for file in testset.files]
        files += [file for name in self.corpora() for file in config.corpus_files(name)]
        files += [
            file
            for name, system in config.systems.items()
            for testset in config.testsets_of(name)
            for file in system.candidates.get(testset, ())
        ]
        files += [file for own in config.evaluation.outputs.values() for file in own.values()]
        files += [file for scores in config.evaluation.scores.values() for file in scores]
        return [file for file in dict.fromkeys(files) if not is_url(file)]

    def missing_files(self) -> list[str]:
        folders = dict.fromkeys(s.model for s in self.models().values() if is_folder(s.model))
        return [f"{file}: no such file" for file in self.files() if not Path(file).exists()] + [
            f"{folder}: no such model folder" for folder in folders if not Path(folder).is_dir()
        ]
