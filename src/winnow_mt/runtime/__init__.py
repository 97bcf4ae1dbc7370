"""What a job runs on: the store, workers, GPUs, environments, downloads and progress."""
