from pathlib import Path

from winnow_mt.core.files import write_text
from winnow_mt.runtime.environments import build_environment


def environment(name: str, cache: Path, output: Path) -> None:
    """Install one of envs/, and write the path of its Python, which names the lock's digest."""
    write_text(output, str(build_environment(name, cache)))
