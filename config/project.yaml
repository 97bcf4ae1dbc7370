# `winnow run` reads this file. What it leaves out comes from the preset.
preset: $preset

# Your own test sets replace the preset's.
${own}testsets:
${own}  example:
${own}    path: data/harvest.en.txt       # plain text, WMT25's .jsonl or WMT's .xml
${own}    reference: data/harvest.de.txt  # optional, for scores
${own}    source: en
${own}    target: de
${own}    format: paragraphs              # or lines; leave it out for .jsonl and .xml

# Only for `winnow run --profile slurm`.
cluster:
$cluster
