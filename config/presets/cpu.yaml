# Any language pair without a GPU or token, in 16 GB of memory.
testsets:
  example:
    path: examples/harvest.en.txt
    reference: examples/harvest.de.txt  # model-written, like its source
    source: en
    target: de

generators:
  qwen-1.5b:
    engine: ctranslate2
    model: Qwen/Qwen2.5-1.5B-Instruct
    precision: int8
    samples: 16
    greedy: true
    temperature: 0.6
    top_k: 256  # spares top-p a sort of the whole vocabulary
    max_tokens: 512  # 16 samples' keys and values must fit in memory beside the model

systems:
  cpu:
    generators: [qwen-1.5b]
    metrics: [metricx-large, consensus]
    recombine: true
