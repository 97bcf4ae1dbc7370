"""`winnow init` and `winnow run`: the packaged workflow, in any directory."""

import os
import shlex
import sys
from itertools import takewhile
from pathlib import Path
from string import Template
from textwrap import indent
from typing import Annotated

from typer import Argument, Option

from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError

CONFIG = "config.yaml"
CONFIG_OPTIONS = ("--configfile", "--configfiles")
EXAMPLES = ("harvest.en.txt", "harvest.de.txt")


def init(
    folder: Annotated[Path, Argument(metavar="DIR")] = Path(),
    preset: Annotated[str, Option(help="demo, cpu, gpu, kaze, kaze-fast, uva or papers.")] = "demo",
) -> None:
    """Start a project: a config to edit, for `winnow run`."""
    from winnow_mt.config.presets import read_preset
    from winnow_mt.core.files import write_text

    def template(name: str) -> str:
        return (WORKFLOW / name).read_text("utf-8")

    has_example = "example" in read_preset(preset)["testsets"]
    cluster = indent(template("config/cluster.yaml").partition("\n")[2], "  ").rstrip()
    values = {"preset": preset.lower(), "own": "" if has_example else "# ", "cluster": cluster}
    files = {CONFIG: Template(template("config/project.template")).substitute(values)}
    files |= {f"data/{name}": template(f"examples/{name}") for name in EXAMPLES if has_example}
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise WinnowError(f"{folder / taken[0]} exists already; nothing was written")
    for name, text in files.items():
        write_text(folder / name, text)
    print(f"Wrote {folder / CONFIG}. Edit it, then: cd {shlex.quote(str(folder))} && winnow run")


def run() -> None:
    """Run the workflow here, on config.yaml if there is one.

    It takes Snakemake's arguments, which -h lists: a target, -n, -c8, --profile slurm.
    """
    from winnow_mt.core.yaml import checked_content

    given = sys.argv[sys.argv.index("run") + 1 :]  # typer would drop a "--"
    arguments = ["--snakefile", str(WORKFLOW / "Snakefile")]
    arguments += [word for argument in given for word in _divided(argument)]
    if set(CONFIG_OPTIONS).isdisjoint(arguments) and Path(CONFIG).exists():
        arguments = ["--configfile", CONFIG, *arguments]
    for index, argument in enumerate(arguments):
        values = [*takewhile(lambda value: not value.startswith("-"), arguments[index + 1 :])]
        for place, file in enumerate(values if argument in CONFIG_OPTIONS else (), index + 1):
            if not checked_content(Path(file)):
                arguments[place] = str(WORKFLOW / "config/empty.yaml")
        if argument == "--profile" and values[:1] == ["slurm"] and not Path("slurm").exists():
            arguments[index + 1] = str(WORKFLOW / "profiles/slurm")
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *arguments])


def _divided(argument: str) -> list[str]:
    option, equals, value = argument.partition("=")
    return [option, value] if equals and option in ("--profile", *CONFIG_OPTIONS) else [argument]
