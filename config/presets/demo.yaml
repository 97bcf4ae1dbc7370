# Any laptop, no token: two small models, 0.7 GB in all.
testsets:
  example:
    path: examples/harvest.en.txt
    reference: examples/harvest.de.txt  # model-written, like its source
    source: en
    target: de

generators:
  t5:
    engine: ctranslate2
    model: google-t5/t5-small
    precision: int8
    pairs: [[en, de], [en, fr], [en, ro]]
    prompt: "translate $source_language to $target_language: $source"
    samples: 16
    greedy: true
    temperature: 0.6  # at 1.0, the best of a model this small is worse than its greedy output
    top_k: 256  # spares top-p a sort of the whole vocabulary, most of the cost of a step
    max_tokens: 256

systems:
  demo:
    generators: [t5]
    metrics: [similarity, consensus]
