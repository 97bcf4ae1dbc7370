"""Everything that a run would stop for later, found at once and before any job is queued."""

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from winnow_mt import WORKFLOW
from winnow_mt.config.schema import Config
from winnow_mt.core import paths
from winnow_mt.core.yaml import read_yaml
from winnow_mt.errors import WinnowError
from winnow_mt.models.fetching import ModelSource, inspect_model
from winnow_mt.models.hub import download_bytes, is_folder, remote_weights, settings_folder
from winnow_mt.models.weights import parameter_count
from winnow_mt.pipeline.inventory import Inventory
from winnow_mt.pipeline.plan import Plan
from winnow_mt.pipeline.targets import everything
from winnow_mt.runtime.environments import environment_folder, gpu_problems
from winnow_mt.runtime.gpus import cards_needed, visible_gpus
from winnow_mt.runtime.transfer import is_url, require_reachable
from winnow_mt.score.metrics import layout_of
from winnow_mt.train.disk import training_bytes
from winnow_mt.train.settings import Llm
from winnow_mt.workflow.partitions import cluster_problems

GB = 10**9
# Estimates. A corpus is kept four times over, compressed.
ENVIRONMENT_BYTES = {"vllm": 12 * GB, "cublas": GB}
TORCH_BYTES = 6 * GB  # shared by the other environments
RECIPE_BYTES = 60 * GB
CORPUS_COPIES = 4


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [*self.notes, *(f"Problem: {problem}" for problem in self.problems)]
        return "\n".join(
            [*lines, f"{len(self.problems) or 'No'} problem{'s' * (len(self.problems) != 1)}"]
        )


def examine(config: Config, on_cluster: bool) -> Findings:
    plan = Plan(config, has_gpus=on_cluster or bool(visible_gpus()))
    inventory = Inventory(plan, everything(plan))
    findings = Findings(problems=inventory.missing_files())
    # What an earlier run fetched needs neither the network nor more space.
    models = inventory.models(only_pending=True)
    present = [s for s in models if not is_folder(s.model) or Path(s.model).is_dir()]
    checks = [partial(_model_size, source) for source in sorted(present, key=str)]
    checks += [partial(_reachable, url) for url in _urls(inventory)]
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda check: check(), checks))
    findings.problems += [outcome for outcome in outcomes if isinstance(outcome, str)]
    findings.problems += _missing_tools(inventory, on_cluster)
    if not on_cluster:
        _check_gpus(inventory, findings)
    elif shutil.which("sinfo") and shutil.which("sbatch"):
        findings.problems += cluster_problems(config.cluster, inventory.node_kinds())
    findings.problems += [
        f"{variable} is not set; the generator {name} takes its key from it"
        for name, (generator, _) in inventory.generators().items()
        if (variable := generator.key_variable) and variable not in os.environ
    ]
    findings.notes += inventory.gpu_notices(on_cluster)
    licences = read_yaml(WORKFLOW / "config/licences.yaml")
    names = dict.fromkeys(source.model for source in inventory.models())
    findings.notes += [f"{name}: {licences[name]}" for name in names if name in licences]
    download = sum(size for size in outcomes if isinstance(size, int))
    _check_space(inventory, download, findings)
    return findings


def _model_size(source: ModelSource) -> int | str:
    try:
        inspect_model(source, layout_of(source.kind))
        return download_bytes(source.model, source.revision)
    except WinnowError as error:
        return str(error)


def _reachable(url: str) -> int | str:
    try:
        require_reachable(url)
    except WinnowError as error:
        return str(error)
    return 0


def _urls(inventory: Inventory) -> list[str]:
    named = read_yaml(WORKFLOW / "config/testsets.yaml")
    named["ntrex"] += "/DOCUMENT_IDS.tsv"
    urls = [
        testset.path or ("" if testset.mirror else named.get(str(testset.name).lower(), ""))
        for testset in (job.settings["testset"] for job in inventory.pending("download"))
    ]
    urls += [job.settings["recipes"] for job in inventory.pending("download_corpus")]
    urls += [job.settings["url"] for job in inventory.pending("download_file")]
    return [*dict.fromkeys(filter(is_url, urls))]


def _missing_tools(inventory: Inventory, on_cluster: bool) -> Iterator[str]:
    for tool in ("sbatch", "squeue", "sinfo", "srun") if on_cluster else ():
        if not shutil.which(tool):
            yield f"{tool} is not on the PATH: run this on the cluster's submit host"
    if "fairseq" in inventory.environments(only_pending=True) and not shutil.which("c++"):
        yield "c++ is not on the PATH: fairseq is compiled from source"


def _check_gpus(inventory: Inventory, findings: Findings) -> None:
    """Compare this machine's cards with what the run needs. A cluster's jobs do so themselves."""
    config, gpus = inventory.plan.config, visible_gpus()
    demanding = {n: g for n, (g, job) in inventory.generators().items() if job.demand.needs_gpu}
    if not gpus:
        for engine in {generator.engine for generator in demanding.values()}:
            findings.problems.append(f"there is no usable GPU, which the {engine} engine needs")
        return
    for name in inventory.environments():
        python = environment_folder(name, Path(config.cache)) / "bin/python"
        findings.problems += gpu_problems(name, python if python.exists() else None)
    card = min(gpu.gigabytes for gpu in gpus)
    for name, generator in demanding.items():
        needed = max(generator.tensor_parallel, cards_needed(generator.gigabytes or 0, card))
        if needed > len(gpus):
            findings.problems.append(
                f"generators.{name}: its gigabytes and tensor_parallel call for more than this "
                f"machine's {len(gpus)} x {gpus[0].model} of {card:.0f} GB; choose a smaller model"
            )


def _parameters(model: Llm) -> int:
    """The parameters of a model's base; none if it cannot be had, which is reported apart."""
    try:
        size = sum(file.file_size for file in remote_weights(model.base, model.revision))
        return parameter_count(settings_folder(model.base, model.revision), size or None)
    except WinnowError:
        return 0


def _check_space(inventory: Inventory, download: int, findings: Findings) -> None:
    from huggingface_hub.constants import HF_HUB_CACHE

    config, environments = inventory.plan.config, inventory.environments(only_pending=True)
    cache = sum(ENVIRONMENT_BYTES.get(name, GB) for name in environments)
    cache += TORCH_BYTES if environments else 0
    results = 0
    for name in set(map(config.corpus_of, config.wanted_corpora())):
        if not Path(paths.CLEANED_PAIRS.format(corpus=name)).exists():
            files = [Path(path) for bitext in config.corpora[name].files for path in bitext.paths]
            results += CORPUS_COPIES * sum(file.stat().st_size for file in files if file.is_file())
            results += RECIPE_BYTES if config.corpora[name].recipe else 0
    untrained = [
        config.models[name]
        for name in config.wanted_models()
        if not Path(paths.TRAINED_MODEL.format(model=name)).exists()
    ]
    results += training_bytes(untrained, _parameters, inventory.plan.has_gpus)

    needs: dict[int, tuple[list[str], int, int]] = {}  # folders may share a file system
    for folder, size in ((HF_HUB_CACHE, download), (config.cache, cache), ("results", results)):
        path = Path(folder).absolute()
        existing = next(parent for parent in (path, *path.parents) if parent.exists())
        folders, total, _ = needs.get(existing.stat().st_dev, ([], 0, 0))
        free = shutil.disk_usage(existing).free
        needs[existing.stat().st_dev] = [*folders, str(folder)], total + size, free
    for folders, total, free in needs.values():
        line = f"{', '.join(folders)}: about {total / GB:.0f} GB needed, {free / GB:.0f} GB free"
        (findings.problems if total > free else findings.notes).append(line)
