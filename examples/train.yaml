# A small NMT model for about 100,000 pairs of your own. Put in your files and languages, then:
#   winnow run --configfile examples/train.yaml
testsets:
  test: {path: test.en, reference: test.zh, source: en, target: zh, format: lines}

corpora:
  mine:
    source: en
    target: zh
    files: [[train.en, train.zh]]
    exclude: [test]

models:
  small:
    trainer: fairseq
    data: [mine]
    vocabulary: 8000  # Chinese and Japanese need half of that for their characters
    layers: 3
    width: 256
    hidden_width: 1024
    heads: 4
    dropout: 0.2
    batch_tokens: 4096
    learning_rate: 1.5e-3
    warmup: 500
    save_every: 250
    validate_epochs: false
    held_out: 1000

systems:
  small: {generators: [small]}
