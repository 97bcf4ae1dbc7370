"""The stages of the workflow, defined once, and the runner that keeps them in one process.

A stage is a function from names, such as a system's and a test set's, to the output of a job. It
calls the stages that it needs, so the last one spells out the whole pipeline. Snakemake's rules
and `Runner` both take their files and settings from these functions.
"""
