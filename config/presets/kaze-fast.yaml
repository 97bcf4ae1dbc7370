# Kaze-MT's models with a quarter of its samples, and the shortcuts of docs/shortcuts.md.
testsets:
  wmt25-ja-zh:
    name: wmt25
    source: ja
    target: zh
    collection: general

generators:
  qwen-72b:
    engine: vllm
    model: Qwen/Qwen2.5-72B-Instruct
    samples: 128
    min_novelty: 0.1
    temperature: 1.0
    top_p: 0.95
    max_tokens: 1500
    gigabytes: 145  # four cards of 80 GB, or two of 94
    tensor_parallel: 2

systems:
  kaze-fast:
    generators: [qwen-72b]
    metrics: [kiwi, metricx-xxl, remedy]
    cascade: true
    recombine: true

evaluation:
  metrics: [bleu, chrf, kiwi-xl, metricx-xl-ref, xcomet-xl]
  overflow: truncate  # as in the published scores

verify: true
