"""The stages as Snakemake's jobs: their files and resources, and what happens around a run."""
