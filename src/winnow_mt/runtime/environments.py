"""The locked environments of envs/, for libraries that cannot share the main one."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from winnow_mt import WORKFLOW
from winnow_mt.core.files import file_digest
from winnow_mt.errors import WinnowError
from winnow_mt.runtime.gpus import LOCKED_CUDA, visible_gpus
from winnow_mt.runtime.progress import notify

WITH_CUDA_TORCH = ("comet", "fairseq", "trl", "vllm")
WITH_TRITON = ("trl", "vllm")  # which compiles its launchers when a model starts on a GPU


def environment_folder(name: str, cache: Path) -> Path:
    """Named after the lock, so that an upgrade never changes the packages under a running job."""
    lock = WORKFLOW / "envs" / name / "uv.lock"
    return cache.absolute() / "envs" / f"{name}-{file_digest(lock)[:12]}"


def build_environment(name: str, cache: Path) -> Path:
    """Install an environment unless it is up to date, and return its Python."""
    from uv import find_uv_bin

    project, folder = WORKFLOW / "envs" / name, environment_folder(name, cache)
    if not folder.exists():
        notify(f"Installing the {name} environment in {folder}")
    # uv downloads a missing Python. Offline it searches the PATH, where pyenv has only shims.
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    path = os.pathsep.join([*os.get_exec_path(), *map(str, sorted(pyenv.glob("versions/*/bin")))])
    result = subprocess.run(
        [find_uv_bin(), "sync", "--frozen", "--quiet", "--compile-bytecode", "--project", project],
        env={**os.environ, "UV_PROJECT_ENVIRONMENT": str(folder), "PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise WinnowError(f"cannot install the {name} environment:\n{result.stderr.strip()}")
    return folder / "bin/python"


def read_python(record: Path | None) -> Path | None:
    """The Python that the output of the environment step names."""
    return runnable(record.stem, Path(record.read_text())) if record else None


def runnable(name: str, python: Path) -> Path:
    """An environment's Python, once it is clear that it can use this machine's GPUs."""
    if visible_gpus() and (problems := list(gpu_problems(name, python))):
        raise WinnowError("\n".join(problems))
    return python


def gpu_problems(name: str, python: Path | None) -> Iterator[str]:
    """What this machine lacks to run an environment on a GPU. `python` is None until installed."""
    faults = (gpu.fault(LOCKED_CUDA) for gpu in visible_gpus())
    if name in WITH_CUDA_TORCH and (fault := next(filter(None, faults), None)):
        yield f"the {name} environment cannot use this GPU: {fault}"
    if name in WITH_TRITON:
        yield from compiler_problems(name, python)


def compiler_problems(name: str, python: Path | None) -> Iterator[str]:
    """What Triton lacks on this machine. `name` is of what needs it."""
    compilers = [os.environ["CC"]] if "CC" in os.environ else ["gcc", "clang"]
    if not any(map(shutil.which, compilers)):
        yield f"{name} needs a C compiler for Triton: install gcc, load its module, or set CC"
    if python and not (header := _include_folder(python) / "Python.h").is_file():
        yield (
            f"{name} needs {header} for Triton: install that Python's headers, as by python3-dev"
        )


def _include_folder(python: Path) -> Path:
    script = "import sysconfig; print(sysconfig.get_path('include', 'posix_prefix'))"
    return Path(subprocess.check_output([python, "-c", script], text=True).strip())
