# Name your account, partitions and GPUs under a config's key `cluster`. docs/cluster.md explains the rest.
executor: slurm
configfile: papers.yaml  # your own --configfile replaces it
jobs: 100
cores: 100000  # no limit: each job asks for its own
local-cores: 2
retries: 3  # each with more time and memory
keep-going: true
show-failed-logs: true  # a job's output does not reach the terminal
latency-wait: 60
scheduler: greedy
slurm-status-command: squeue  # with sacct, a cancelled job would hang the workflow
