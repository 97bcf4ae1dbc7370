"""The subcommands."""

from typing import Annotated

import typer

from winnow_mt.cli.clean import clean
from winnow_mt.cli.doctor import doctor
from winnow_mt.cli.evaluate import autorank, evaluate
from winnow_mt.cli.project import init, run
from winnow_mt.cli.score import score
from winnow_mt.cli.store import store
from winnow_mt.cli.translate import translate

PASSED_ON = {"ignore_unknown_options": True, "allow_extra_args": True}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (translate, score, clean, evaluate, autorank):
    app.command(no_args_is_help=True)(command)
app.command()(init)
app.command(context_settings=PASSED_ON)(run)
app.command()(doctor)
app.add_typer(store, name="store")


@app.command(context_settings=PASSED_ON, add_help_option=False)
def gpu_check(context: typer.Context) -> None:
    """Test this machine's GPU, and time the scorers on it."""
    from winnow_mt.gpu_check.runner import main

    raise typer.Exit(main(context.args))


@app.command()
def step() -> None:
    """Run one step of the workflow, from files to files."""
    # Only for --help to list: `main` passes a step on before it gets here.


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("winnow-mt"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Better machine translation by generating many candidates and keeping the best."""
