import json
import shutil
from pathlib import Path

from winnow_mt.core.files import atomic
from winnow_mt.generate.engines.nmt import ABOUT, PIECES
from winnow_mt.train.fairseq import VARIABLES, tag
from winnow_mt.train.runs import output_of


def convert_nmt(
    checkpoint: Path, data: Path, environment: Path, max_length: int, output: Path
) -> None:
    """Make a folder that translates by itself: CTranslate2's weights, and the vocabulary."""
    about = json.loads((data / "data.json").read_bytes())
    with atomic(output) as folder:
        command = [environment.read_text(), "-m", "ctranslate2.converters.fairseq"]
        command += [f"--model_path={checkpoint}", f"--data_dir={data}", f"--output_dir={folder}"]
        with output_of("converting", [*command, "--unsafe_deserialization"], VARIABLES) as lines:
            list(lines)
        shutil.copyfile(data / PIECES, folder / PIECES)
        vocabulary = json.loads((folder / "shared_vocabulary.json").read_bytes())
        model = {
            "directions": [[entry["source"], entry["target"]] for entry in about["directions"]],
            "tags": {code: vocabulary.index(f"__{tag(code)}__") for code in about["languages"]},
            "max_length": max_length,
        }
        (folder / ABOUT).write_text(json.dumps(model, indent=2))
