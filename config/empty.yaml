# `winnow run` passes this in the place of an empty config, which Snakemake refuses.
{}
