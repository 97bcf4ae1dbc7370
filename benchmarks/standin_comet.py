"""Build a COMET checkpoint with unbabel-comet itself. Runs in envs/comet.

python standin_comet.py kiwi|comet ENCODER OUTPUT
"""

import sys
from pathlib import Path

import pytorch_lightning
import torch
import yaml
from comet.models import RegressionMetric, UnifiedMetric

kind, encoder, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
torch.manual_seed(0)
shared = {
    "pretrained_model": str(encoder),
    "load_pretrained_weights": (encoder / "model.safetensors").exists(),
    "layer_transformation": "sparsemax",
    "layer_norm": False,
    "hidden_sizes": [3072, 1024],
}
if kind == "kiwi":
    model = UnifiedMetric(input_segments=["mt", "src"], **shared)
else:
    model = RegressionMetric(**shared)

with torch.no_grad():
    # Unequal, and close enough that sparsemax keeps some layers and drops others.
    for weight in model.layerwise_attention.scalar_parameters:
        weight.normal_(0, 0.3)
    model.layerwise_attention.scalar_parameters[-1].fill_(0.4)
    model.layerwise_attention.gamma.fill_(1.3)
    for layer in model.estimator.ff[::3]:
        layer.weight.mul_(4)  # spreads the scores

trainer = pytorch_lightning.Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)
trainer.strategy.connect(model)
trainer.save_checkpoint(folder / "checkpoints/model.ckpt", weights_only=True)
hparams = dict(model.hparams)
if kind == "kiwi":
    hparams["layer_transformation"] = "sparsemax_patch"  # as in the release; it means softmax
(folder / "hparams.yaml").write_text(yaml.safe_dump(hparams))
