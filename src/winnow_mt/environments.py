"""The locked environments of envs/, for libraries that cannot share the main one."""

import os
import subprocess
from pathlib import Path

from uv import find_uv_bin

from winnow_mt import WORKFLOW
from winnow_mt.errors import WinnowError
from winnow_mt.files import file_digest


def build_environment(name: str, cache: Path) -> Path:
    """Install an environment unless it is up to date, and return its Python."""
    project = WORKFLOW / "envs" / name
    # Named after the lock, so that an upgrade never changes the packages under a running job.
    folder = cache.absolute() / "envs" / f"{name}-{file_digest(project / 'uv.lock')[:12]}"
    if not folder.exists():
        print(f"Installing the {name} environment in {folder}", flush=True)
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
    return Path(record.read_text()) if record else None
