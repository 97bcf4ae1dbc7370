"""A real SLURM with fake GPUs, in a network namespace that has only the loopback interface."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

NODES = {"cpu": None, "large": "h100", "small": "a6000-48gb"}
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
GresTypes=gpu
MinJobAge=3600
KillWait=2
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/spool-%n
"""
# Snakemake's plugin clears SLURM_CONF inside a job. A rule that is held hangs, the first time.
SRUN = """#!/bin/sh
for hold in {folder}/*.hold; do
  rule=$(basename "$hold" .hold)
  case "$*" in
    *"$rule:"*) mkdir "$hold/taken" && touch "$hold/$SLURM_JOB_ID" && exec sleep 1d;;
  esac
done
SLURM_CONF={folder}/slurm.conf exec {srun} "$@"
"""


class Cluster:
    def __init__(self, folder, namespace):
        self.folder = folder
        self.prefix = ["nsenter", f"--target={namespace}", "--net", "env"]
        self.prefix += [f"SLURM_CONF={folder}/slurm.conf", f"PATH={folder}:{os.environ['PATH']}"]
        self.prefix += ["WINNOW_DEVICE=cpu"]  # or a job that was given a fake GPU would fail

    def ask(self, *command):
        return subprocess.run([*self.prefix, *command], capture_output=True, text=True).stdout

    def hold(self, rule):
        """Returns a function that waits for the rule's first job, which will never finish."""
        (hold := self.folder / f"{rule}.hold").mkdir()

        def held():
            [path] = wait_for(lambda: list(hold.glob("[0-9]*")), 180)
            return next(job for job in self.jobs() if job["id"] == path.name)

        return held

    def jobs(self):
        """Every job so far, oldest first."""
        keys = ("id", "name", "state", "partition", "gres", "minutes", "memory")
        lines = self.ask("squeue", "-h", "--states=all", "--sort=i", "-o", "%i|%k|%T|%P|%b|%l|%m")
        return [dict(zip(keys, line.split("|"), strict=True)) for line in lines.splitlines()]


def _configure(folder):
    host = socket.gethostname().partition(".")[0]
    lines, devices = [SETTINGS.format(host=host, folder=folder)], []
    for port, (name, gpu) in enumerate(NODES.items(), 17001):
        node = f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={port}"
        lines.append(
            f"{node} CPUs=64 RealMemory=512000 Features={name}"
            + (f" Gres=gpu:{gpu}:4" if gpu else "")
        )
        lines.append(
            f"PartitionName={name} Nodes={name} MaxTime=2-0 Default={'NO' if gpu else 'YES'}"
        )
        for number in range(4) if gpu else ():
            os.mknod(folder / f"{gpu}-{number}", 0o20600, os.makedev(1, 3))  # /dev/null
        devices += [f"NodeName={name} Name=gpu Type={gpu} File={folder}/{gpu}-[0-3]"] * bool(gpu)
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    (folder / "gres.conf").write_text("\n".join(devices) + "\n")
    (folder / "state").mkdir()
    (folder / "srun").write_text(SRUN.format(folder=folder, srun=shutil.which("srun")))
    (folder / "srun").chmod(0o755)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return result


@contextmanager
def running_cluster(folder):
    _configure(folder)
    with ExitStack() as stack, (folder / "daemons.log").open("w") as log:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.terminate)
            return process

        # Address lookups fail unless the interface has one beside 127.0.0.1.
        loopback = "ip link set lo up && ip address add 127.0.0.2/8 dev lo"
        holder = start(
            "unshare", "--net", "sh", "-c", f"{loopback} && touch {folder}/up && exec sleep 1d"
        )
        wait_for((folder / "up").exists)
        cluster = Cluster(folder, holder.pid)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        start(
            *cluster.prefix,
            "munged",
            "--foreground",
            "--force",
            f"--socket={folder}/munge.socket",
            *files,
        )
        wait_for((folder / "munge.socket").exists)
        start(*cluster.prefix, "slurmctld", "-D")
        for name in NODES:
            start(*cluster.prefix, "slurmd", "-D", "-N", name)
        wait_for(lambda: cluster.ask("sinfo", "-hN", "-o", "%T").split() == ["idle"] * len(NODES))
        stack.callback(cluster.ask, "scancel", "--me")
        yield cluster
