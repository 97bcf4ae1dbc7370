"""`winnow step`: each parameter of a step's function is an option of its subcommand."""

import argparse
import inspect
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from operator import attrgetter
from pathlib import Path
from typing import Any

from winnow_mt.cli.process import prepare_process
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.processes import spare_pandas
from winnow_mt.steps import STEPS, step

PATHS = (list[Path], Sequence[Path])  # given one by one; other structures are JSON


def run_step(arguments: list[str]) -> None:
    chooser = argparse.ArgumentParser("winnow step")
    chooser.add_argument("name", choices=STEPS, help="add --help for its options")
    chooser.add_argument("--gpus", type=int, default=0, help="how many to wait for and take")
    size = 3 if arguments[:1] == ["--gpus"] else 1
    name, gpus = attrgetter("name", "gpus")(chooser.parse_args(arguments[:size]))
    spare_pandas()
    function = step(name)
    values = _parse(f"winnow step {name}", function, arguments[size:])
    prepare_process(values.get("store"))
    try:
        if gpus:
            from winnow_mt.runtime.gpu_claims import claimed
        with claimed(gpus) if gpus else nullcontext():
            function(**values)
    except Exception as error:
        # Rules send standard error to the log, so the cause goes to standard output.
        is_expected = isinstance(error, WinnowError | OSError)
        cause = str(error) if is_expected else f"{name}: {type(error).__name__}: {error}"
        print(f"Error: {cause}", flush=True)
        if not (is_expected and sys.stderr.isatty()):
            traceback.print_exc()
        sys.exit(1)


def _parse(program: str, function: Callable[..., None], arguments: list[str]) -> dict[str, Any]:
    from pydantic import TypeAdapter, ValidationError

    parser = argparse.ArgumentParser(program, description=function.__doc__)
    parameters = inspect.signature(function).parameters
    for name, parameter in parameters.items():
        is_optional = parameter.default is not parameter.empty
        nargs = "*" if parameter.annotation in PATHS else "?" if is_optional else None
        parser.add_argument(f"--{name.replace('_', '-')}", nargs=nargs, required=not is_optional)

    values = {}
    for name, text in vars(parser.parse_args(arguments)).items():
        if text is None or text == "":
            continue
        annotation = parameters[name].annotation
        is_literal = annotation in (str, Path, Path | None, *PATHS)
        adapter = TypeAdapter(annotation)
        try:
            values[name] = (
                adapter.validate_python(text) if is_literal else adapter.validate_json(text)
            )
        except ValidationError as error:
            parser.error(f"--{name}: {error}")
    return values
