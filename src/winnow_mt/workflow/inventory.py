"""The files, models and tools that a whole run of a config would use."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from winnow_mt.config.corpora import Corpus
from winnow_mt.config.models import Nmt
from winnow_mt.config.schema import TestSet
from winnow_mt.config.whole import Config, held_out_name
from winnow_mt.datasets import is_url
from winnow_mt.models import folder_bytes, is_folder
from winnow_mt.workflow.demands import generating, scoring

LLAMA_BYTES = 13.5e9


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

    def models(self) -> dict[str, tuple[str, str | None]]:
        """For the record that fetching it writes, each given model's name and revision."""
        config, found = self.config, {}
        for name in self.generators():
            if not (config.model_of(name) or config.generators[name].url):
                found[f"generators/{name}"] = (
                    config.generators[name].model,
                    config.generators[name].revision,
                )
        for name in self.metrics():
            if model := config.metrics[name].model:
                found[f"metrics/{name}"] = model, config.metrics[name].revision
        for name in config.wanted_models():
            if not isinstance(entry := config.models[name], Nmt):
                found[f"models/{name}"] = entry.base, entry.revision
        return {f"resources/{record}.json": source for record, source in found.items()}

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

    def training_bytes(self) -> int:
        """Of the models not trained yet: each one's results, and the largest's checkpoints."""
        sizes = [0.0]
        for name in self.config.wanted_models():
            model = self.config.models[name]
            if Path("results/_models", name, "model").exists():
                continue
            if isinstance(model, Nmt):
                layer = 12 * model.width**2 + 4 * model.width * model.hidden_width
                sizes.append(2 * (model.layers * layer + model.vocabulary * model.width) * 8)
            else:
                sizes.append(
                    folder_bytes(Path(model.base)) if is_folder(model.base) else LLAMA_BYTES
                )
        # Two checkpoints with Adam's moments are twelve times a model's 16-bit weights.
        return int(sum(sizes) + 12 * max(sizes))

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
        folders = dict.fromkeys(name for name, _ in self.models().values() if is_folder(name))
        return [f"{file}: no such file" for file in self.files() if not Path(file).exists()] + [
            f"{folder}: no such model folder" for folder in folders if not Path(folder).is_dir()
        ]
