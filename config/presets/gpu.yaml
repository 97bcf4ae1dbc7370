# One GPU of 40 GB or more, no token. The generator is that of Kaze-MT's contrastive system.
testsets:
  example:
    path: examples/harvest.en.txt
    reference: examples/harvest.de.txt  # model-written, like its source
    source: en
    target: de

generators:
  qwen-14b:
    engine: vllm
    model: Qwen/Qwen2.5-14B-Instruct
    samples: 64
    greedy: true
    temperature: 0.8

systems:
  gpu:
    generators: [qwen-14b]
    metrics: [metricx-xl, consensus]
    recombine: true
    cascade: true
