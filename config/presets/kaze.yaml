# Kaze-MT as published (Tan and Monz, WMT25): the primary system and the contrastive one.
testsets:
  wmt25-ja-zh:
    name: wmt25
    source: ja
    target: zh
    collection: general

generators:
  qwen-72b:
    <<: &sampling
      engine: vllm
      samples: 512
      temperature: 1.0
      top_p: 0.95
      max_tokens: 1500
    model: Qwen/Qwen2.5-72B-Instruct
    gigabytes: 145  # four cards of 80 GB, or two of 94
    tensor_parallel: 2
  qwen-14b:
    <<: *sampling
    model: Qwen/Qwen2.5-14B-Instruct
    gigabytes: 30

systems:
  kaze:
    generators: [qwen-72b]
    metrics: [kiwi, metricx-xxl, remedy]
  kaze-14b:
    generators: [qwen-14b]
    metrics: [kiwi, metricx-xxl, remedy]

evaluation:
  metrics: [bleu, chrf, kiwi-xl, metricx-xl-ref, xcomet-xl]  # with AutoRank's, but for its judges
  overflow: truncate  # as in the published scores

verify: true

published: [kaze-table2]
