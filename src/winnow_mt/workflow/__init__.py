"""What the rules need to know of a config. Snakemake loads this, so it imports nothing heavy."""
