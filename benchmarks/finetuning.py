"""Tokens a second of fine-tuning, beside a plain Trainer that pads each batch."""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from checkout import RESOURCES, hub
from winnow_mt import WORKFLOW
from winnow_mt.generate.prompts import LocalPrompter
from winnow_mt.models.devices import gpu_count
from winnow_mt.runtime.environments import build_environment
from winnow_mt.text.languages import language
from winnow_mt.train import trl
from winnow_mt.train.examples import examples
from winnow_mt.train.settings import ALMA_PROMPT, LlmSettings
from workload import corpus_side

# Both get the same examples, batch, optimiser and precision, and neither saves or validates.
SCRIPT = """
import json, sys, time
from pathlib import Path
import torch, transformers as t, trl_train
job = json.loads(sys.argv[2])
folder = job["examples"]
if sys.argv[1] == "winnow":
    trainer = trl_train.build_trainer(job, Path(folder))
else:
    own = ("padding_free", "max_length", "dataset_kwargs")
    options = {key: value for key, value in job["arguments"].items() if key not in own}
    trainer = t.Trainer(
        t.AutoModelForCausalLM.from_pretrained(job["base"], dtype=torch.float32),
        t.TrainingArguments(folder, **options),
        t.DataCollatorForSeq2Seq(t.AutoTokenizer.from_pretrained(job["base"])),
        trl_train.Dataset.from_parquet(folder + "/train.parquet", cache_dir=folder),
    )
started = time.perf_counter()
loss = trainer.train().training_loss
print(time.perf_counter() - started, loss)
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--examples", type=int, default=64)
    parser.add_argument("--batch", type=int, default=16)
    options = parser.parse_args()
    python, base = build_environment("trl", RESOURCES), hub(options.model)
    sides = [corpus_side("en-zh", code) for code in ("en", "zh")]
    prompter = LocalPrompter(base, ALMA_PROMPT, None, language("en"), language("zh"), 512)
    prompter.is_chat = False  # as with a base model
    pairs = random.Random(0).sample(list(zip(*sides, strict=True)), 2 * options.examples)
    rows = examples(prompter, *zip(*pairs, strict=True))
    rows = [row for row in rows if len(row["input_ids"]) <= 512][: options.examples]
    tokens = sum(len(row["input_ids"]) for row in rows)

    settings = LlmSettings(arguments={"save_strategy": "no", "eval_strategy": "no"}).model_dump()
    arguments = trl.arguments(settings, trl.batch_layout(options.batch, 16, 1), gpu_count() > 0)
    with tempfile.TemporaryDirectory() as folder:
        for split in ("train", "valid"):
            pq.write_table(pa.Table.from_pylist(rows), Path(folder, f"{split}.parquet"))
        job = json.dumps(
            {"base": str(base), "examples": folder, "lora": None, "arguments": arguments}
        )
        for name in ("padded", "winnow"):
            output = subprocess.check_output(
                [python, "-c", SCRIPT, name, job], cwd=WORKFLOW / "workers"
            )
            seconds, loss = map(float, output.split()[-2:])
            print(f"{name}: {tokens / seconds:.0f} tokens/s over {tokens:,}, mean loss {loss:.4f}")
