"""`winnow doctor`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from winnow_mt.cli.project import CONFIG


def doctor(
    config: Annotated[Path | None, Option(help="[default: config.yaml, if there is one]")] = None,
    preset: Annotated[str | None, Option(help="[default: the config's, or else papers]")] = None,
    cluster: Annotated[
        bool | None, Option(help="Check SLURM too. [default: for the papers preset]")
    ] = None,
) -> None:
    """Report every missing token, licence, file, tool and gigabyte, before a run."""
    from winnow_mt.config.presets import load_config
    from winnow_mt.core.yaml import read_yaml
    from winnow_mt.workflow.preflight import examine

    config = config or (Path(CONFIG) if Path(CONFIG).exists() else None)
    settings = read_yaml(config) if config else {"preset": "papers"}
    plan = load_config(settings | ({"preset": preset} if preset else {}))
    findings = examine(plan, plan.preset == "papers" if cluster is None else cluster)
    print(findings)
    raise Exit(bool(findings.problems))
