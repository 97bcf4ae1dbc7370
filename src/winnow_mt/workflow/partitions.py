"""Comparing the config's description of a cluster with what SLURM says of it."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from winnow_mt.config.cluster import Cluster, GpuNodes, Nodes

SIZE_IN_TYPE = re.compile(r"(\d+)gb\b", re.I)  # as in a100-80gb


class Partition(NamedTuple):
    """A row of sinfo."""

    name: str
    is_default: bool
    gres: str
    hours: float


def cluster_problems(cluster: Cluster, kinds: Iterable[str]) -> Iterator[str]:
    """What would keep a job on any of these kinds of node from running."""
    answer = _ask("sinfo", "--noheader", "--all", "--format=%P %G %l")
    if answer.returncode:
        yield "sinfo failed: " + answer.stderr.strip().rpartition("\n")[2]
        return
    partitions = [
        Partition(name.rstrip("*"), name.endswith("*"), gres, _hours(limit))
        for name, gres, limit in map(str.split, answer.stdout.splitlines())
    ]
    for kind in sorted(kinds):
        nodes = getattr(cluster, kind)
        problems = [*_node_problems(nodes, partitions, cluster.max_hours)]
        for problem in problems or _refusals(cluster, nodes):
            yield f"cluster.{kind} (in your config, or config/cluster.yaml): {problem}"


def _node_problems(nodes: Nodes, partitions: list[Partition], max_hours: float) -> Iterator[str]:
    if nodes.partition:
        label = f"the partition {nodes.partition}"
        found = [p for p in partitions if p.name in nodes.partition.split(",")]
    else:
        label, found = "the default partition", [p for p in partitions if p.is_default]
    if not found:
        known = ", ".join(sorted({partition.name for partition in partitions}))
        yield f"{label} does not exist; there are {known}"
        return
    if isinstance(nodes, GpuNodes):
        gres = f"gpu:{nodes.gpu}:" if nodes.gpu else "gpu:"
        if not any(gres in partition.gres for partition in found):
            others = sorted({partition.name for partition in partitions if gres in partition.gres})
            hint = f"name one that has: {', '.join(others)}" if others else "nor has any other"
            yield f"{label} has no {nodes.gpu or 'GPU'}; {hint}"
        if (size := SIZE_IN_TYPE.search(nodes.gpu or "")) and int(size[1]) < nodes.memory:
            yield f"{nodes.gpu} does not have {nodes.memory:g} GB; set memory to {size[1]}"
    if (hours := max(partition.hours for partition in found)) < max_hours:
        yield f"{label} allows {hours:g} hours; lower max_hours to that"


def _refusals(cluster: Cluster, nodes: Nodes) -> list[str]:
    """SLURM's objections to the account, QOS or constraint of a job, which is not queued."""
    options = {
        "account": cluster.account,
        "qos": cluster.qos,
        "partition": nodes.partition,
        "constraint": nodes.constraint,
    }
    given = [f"--{name}={value}" for name, value in options.items() if value]
    answer = _ask("sbatch", "--test-only", "--time=1", "--wrap=true", *given)
    # Other objections may pass, such as that all of a partition's nodes are down.
    invalid = re.findall(r"Invalid (?:account|qos|feature).*", answer.stderr)
    return [f"SLURM refuses {' '.join(given) or 'a job'}: {reason}" for reason in invalid[:1]]


def _ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def _hours(limit: str) -> float:
    """A time limit as sinfo prints it: infinite, or [days-][hours:]minutes:seconds."""
    if not limit[0].isdigit():
        return float("inf")
    days, _, clock = limit.rpartition("-")
    seconds = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    return 24 * int(days or 0) + seconds / 3600
