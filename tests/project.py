"""A working directory in which the tests run the workflow, by either runner."""

import io
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import chdir
from types import SimpleNamespace

from checkout import SNAKEMAKE, linked_cache
from commands import call
from texts import ENGLISH
from winnow_mt.config.presets import load_config
from winnow_mt.pipeline import targets
from winnow_mt.pipeline.job import Output
from winnow_mt.pipeline.plan import Plan
from winnow_mt.runtime.progress import Outlet, reporting
from winnow_mt.tables import read_table
from winnow_mt.tasks.workspace import new_runner

RESULTS = "results/demo/text"


class Project:
    def __init__(self, folder):
        self.folder, self.cache = folder, linked_cache(folder / "cache")
        self.config = {
            "preset": "demo",
            "cache": str(self.cache),
            "testsets": {"text": {"path": "text.txt", "source": "en", "target": "de"}},
            "generators": {"t5": {}},
            "systems": {"demo": {"metrics": ["consensus"]}},
        }
        self.system = self.config["systems"]["demo"]
        self.write("text.txt", ENGLISH[:4])

    def write(self, name, paragraphs):
        (self.folder / name).write_text("\n\n".join(paragraphs) + "\n")

    def command(self, *arguments):
        (self.folder / "config.json").write_text(json.dumps(self.config))
        return [*SNAKEMAKE, *arguments, "--configfile", "config.json"]

    def kill_when(self, is_time, *arguments):
        """Start a run, and end all of its processes without warning, if it lasts so long."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = self.command(*arguments)
        with subprocess.Popen(command, cwd=self.folder, start_new_session=True, **quiet) as process:
            while process.poll() is None:
                if is_time():
                    os.killpg(process.pid, signal.SIGKILL)
                time.sleep(0.02)
        return process.returncode == -signal.SIGKILL

    def read(self, name):
        return json.loads((self.folder / "results" / name).read_text())

    def run(self, *arguments, succeeds=True):
        """The number of jobs of each rule. Without a target, it only translates."""
        if all(argument.startswith("-") for argument in arguments):
            arguments = ("translations", *arguments)
        self.last = call(*self.command(*arguments), folder=self.folder, succeeds=succeeds)
        output = self.last.stdout + self.last.stderr
        return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.M))

    def make(self, *paths):
        """As `run`, but in this process, and counting the jobs of each step."""
        self.last = SimpleNamespace(stdout="")
        runner, output = new_runner(None, keeps_models=False), io.StringIO()
        with chdir(self.folder), reporting(Outlet(output)):
            plan = Plan(load_config(self.config), has_gpus=False)
            outputs = targets.everything(plan)
            if paths != ("all",):
                made = (Output(job, name) for job in plan.jobs.values() for name in job.outputs)
                outputs = [output for output in made if output.path in paths]
            jobs = runner.make(plan, outputs or targets.translations(plan))
        self.last.stdout = output.getvalue()
        return Counter(job.step for job in jobs)

    def stored(self, kind):
        return sum(len(read_table(path)) for path in self.cache.glob(f"store/{kind}/*/*.parquet"))

    def candidates(self):
        table = read_table(self.folder / RESULTS / "candidates.parquet")
        return table.sort_by([(key, "ascending") for key in ("paragraph", "part", "candidate")])

    def translation(self):
        return (self.folder / RESULTS / "translation.txt").read_text()
