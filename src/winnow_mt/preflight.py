"""Everything that a run would stop for later, found at once and before any job is queued."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from winnow_mt import WORKFLOW
from winnow_mt.config.cluster import GpuNodes
from winnow_mt.config.whole import Config
from winnow_mt.config.yaml import read_yaml
from winnow_mt.datasets import is_url, require_reachable
from winnow_mt.errors import WinnowError
from winnow_mt.gpus import visible_gpus
from winnow_mt.models import download_bytes, is_folder, require_access
from winnow_mt.workflow.inventory import Inventory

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
    inventory = Inventory(config)
    findings = Findings(problems=inventory.missing_files())
    # What an earlier run fetched needs neither the network nor more space.
    models = {source for record, source in inventory.models().items() if not Path(record).exists()}
    remote = sorted((source for source in models if not is_folder(source[0])), key=str)
    checks = [partial(_model_size, *source) for source in remote]
    checks += [partial(_reachable, url) for url in _urls(inventory)]
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda check: check(), checks))
    findings.problems += [outcome for outcome in outcomes if isinstance(outcome, str)]
    findings.problems += _missing_tools(inventory, on_cluster)
    findings.problems += _cluster_problems(config) if on_cluster and shutil.which("sinfo") else []
    findings.problems += [
        f"{variable} is not set; the generator {name} takes its key from it"
        for name in inventory.generators()
        if (variable := config.generators[name].key_variable) and variable not in os.environ
    ]
    licences = read_yaml(WORKFLOW / "config/licences.yaml")
    names = dict.fromkeys(name for name, _ in inventory.models().values())
    findings.notes += [f"{name}: {licences[name]}" for name in names if name in licences]
    _check_space(inventory, sum(size for size in outcomes if isinstance(size, int)), findings)
    return findings


def _model_size(name: str, revision: str | None) -> int | str:
    try:
        require_access(name, revision)
        return download_bytes(name, revision)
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
        for name, testset in inventory.testsets().items()
        if not Path("resources/testsets", name).exists()
    ]
    for name, corpus in inventory.corpora().items():
        if not Path("results/_corpora", name, "work/checked").exists():
            urls += [corpus.recipes] * bool(corpus.recipe) + corpus.lid_models
    return [*dict.fromkeys(filter(is_url, urls))]


def _missing_tools(inventory: Inventory, on_cluster: bool) -> Iterator[str]:
    for tool in ("sbatch", "squeue", "sinfo", "srun") if on_cluster else ():
        if not shutil.which(tool):
            yield f"{tool} is not on the PATH: run this on the cluster's submit host"
    environments = inventory.environments(on_cluster)
    if "fairseq" in _unbuilt(environments) and not shutil.which("c++"):
        yield "c++ is not on the PATH: fairseq is compiled from source"
    if "vllm" in environments and not (on_cluster or visible_gpus()):
        yield "nvidia-smi shows no GPU, which the vllm engine needs"


def _unbuilt(environments: set[str]) -> set[str]:
    return {name for name in environments if not Path(f"resources/envs/{name}.txt").exists()}


def _cluster_problems(config: Config) -> Iterator[str]:
    query = ["sinfo", "--noheader", "--all", "--format=%P %G %l"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    if answer.returncode:
        yield "sinfo failed: " + answer.stderr.strip().rpartition("\n")[2]
        return
    rows = [line.split() for line in answer.stdout.splitlines()]
    for key in sorted(Inventory(config).node_kinds()):
        nodes = getattr(config.cluster, key)
        wanted = nodes.partition.split(",") if nodes.partition else None
        found = [r for r in rows if (r[0].rstrip("*") in wanted if wanted else r[0].endswith("*"))]
        place = f"cluster.{key} (in your config, or config/cluster.yaml)"
        label = f"the partition {nodes.partition}" if wanted else "the default partition"
        if not found:
            known = ", ".join(sorted({row[0] for row in rows}))
            yield f"{place}: {label} does not exist; there are {known}"
            continue
        gres = f"gpu:{nodes.gpu}:" if isinstance(nodes, GpuNodes) and nodes.gpu else "gpu:"
        if isinstance(nodes, GpuNodes) and not any(gres in row[1] for row in found):
            others = sorted({row[0].rstrip("*") for row in rows if gres in row[1]})
            hint = f"name one that has: {', '.join(others)}" if others else "nor has any other"
            yield f"{place}: {label} has no {nodes.gpu or 'GPU'}; {hint}"
        if (hours := max(_hours(row[2]) for row in found)) < config.cluster.max_hours:
            yield f"{place}: {label} allows {hours:g} hours; lower max_hours to that"


def _hours(limit: str) -> float:
    """Of a time limit as sinfo prints it: infinite, or [days-][hours:]minutes:seconds."""
    if not limit[0].isdigit():
        return float("inf")
    days, _, clock = limit.rpartition("-")
    seconds = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    return 24 * int(days or 0) + seconds / 3600


def _check_space(inventory: Inventory, download: int, findings: Findings) -> None:
    from huggingface_hub.constants import HF_HUB_CACHE

    config, environments = inventory.config, _unbuilt(inventory.environments(False))
    cache = sum(ENVIRONMENT_BYTES.get(name, GB) for name in environments)
    cache += TORCH_BYTES if environments else 0
    results = 0
    for name, corpus in inventory.corpora().items():
        if not Path("results/_corpora", name, "work/cleaned.parquet").exists():
            paths = [Path(path) for bitext in corpus.files for path in bitext.paths]
            results += CORPUS_COPIES * sum(path.stat().st_size for path in paths if path.is_file())
            results += RECIPE_BYTES * bool(corpus.recipe)
    results += inventory.training_bytes()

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
