# Your SLURM cluster. The key `cluster` of a config overrides these.
account: null  # if your cluster asks for one
qos: null  # likewise
max_hours: 48  # the longest job that it allows; training resumes in a new one
max_memory: 480  # GB of a node

# A null partition is the cluster's default, even if that has no such GPU.
# A constraint asks for node features, as `sinfo -o %f` lists them.
cpu: {partition: null, constraint: null}
# For LLM generation, MetricX and ReMedy. `gpu` is the type in `sinfo -o %G`; memory is its GB.
large: {partition: null, constraint: null, gpu: h100, memory: 80}
# For training, on `training_gpus` of them, and for Kiwi, COMET and NMT decoding.
small: {partition: null, constraint: null, gpu: a6000, memory: 48}
training_gpus: 4
