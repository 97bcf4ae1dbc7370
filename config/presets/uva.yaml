# UvA-MT as published (Tan, Wu, Stap, Aycock and Monz, WMT24). Settings that are not given here
# have the paper's values as their defaults. docs/papers.md lists each decision.
testsets:
  flores-en-zh: {name: flores200, source: en, target: zh}
  ntrex-en-zh: {name: ntrex, source: en, target: zh}
  wmt24-en-zh: {name: wmt24, source: en, target: zh}
  flores-en-ja: {name: flores200, source: en, target: ja}
  ntrex-en-ja: {name: ntrex, source: en, target: ja}
  wmt24-en-ja: {name: wmt24, source: en, target: ja}
  flores-ja-zh: {name: flores200, source: ja, target: zh}
  ntrex-ja-zh: {name: ntrex, source: ja, target: zh}
  wmt24-ja-zh: {name: wmt24, source: ja, target: zh}

corpora:
  en-zh:
    <<: &as-published
      segmenters: paper
      language_id: fasttext
      metric: kiwi
      exclude: [{name: flores200}, {name: ntrex}, {name: wmt24}, {name: wmt22}, {name: wmt23}]
    source: en
    target: zh
    recipe: wmt24-eng-zho
    threshold: 0.80
  en-ja:
    <<: *as-published
    source: en
    target: ja
    recipe: wmt24-eng-jpn
    threshold: 0.80
  ja-zh:
    <<: *as-published
    source: ja
    target: zh
    recipe: wmt24-jpn-zho
    exclude: [{name: flores200}, {name: ntrex}, {name: wmt24}]
    threshold: 0.65

subsets:
  en-zh-cleaned: {corpus: en-zh}
  en-ja-cleaned: {corpus: en-ja}
  ja-zh-cleaned: {corpus: ja-zh}
  # Table 4.
  cleaned-10k: {corpus: en-zh, size: 10000}
  cleaned-100k: {corpus: en-zh, size: 100000}
  kiwi87-53k: {corpus: en-zh, threshold: 0.87, size: 53000}
  kiwi89-53k: {corpus: en-zh, threshold: 0.89, size: 53000}
  kiwi87-100k: {corpus: en-zh, threshold: 0.87, size: 100000}
  kiwi87-300k: {corpus: en-zh, threshold: 0.87, size: 300000}

models:
  mt-large:
    trainer: fairseq
    data: [en-zh-cleaned, en-ja-cleaned, ja-zh-cleaned]
    validation: &earlier-wmt  # ja-zh is in WMT24 alone, so it has a held-out split
      - {name: wmt22, source: en, target: zh}
      - {name: wmt23, source: en, target: zh}
      - {name: wmt22, source: en, target: ja}
      - {name: wmt23, source: en, target: ja}
  mt-large-qe: {trainer: fairseq, data: [en-zh, en-ja, ja-zh], validation: *earlier-wmt}
  ft-en-zh: {<<: &direction {parent: mt-large-qe, learning_rate: 1.0e-4}, data: [en-zh]}
  ft-en-ja: {<<: *direction, data: [en-ja]}
  ft-ja-zh: {<<: *direction, data: [ja-zh]}

  llama2-cleaned-10k:
    <<: &llama2 {trainer: trl, base: meta-llama/Llama-2-7b-hf}  # gated
    data: [cleaned-10k]
  llama2-cleaned-100k: {<<: *llama2, data: [cleaned-100k]}
  llama2-kiwi87-53k: {<<: *llama2, data: [kiwi87-53k]}
  llama2-kiwi89-53k: {<<: *llama2, data: [kiwi89-53k]}
  llama2-kiwi87-100k: {<<: *llama2, data: [kiwi87-100k]}
  llama2-kiwi87-300k: {<<: *llama2, data: [kiwi87-300k]}

generators:
  tower-7b:
    <<: &tower  # CC BY-NC
      engine: vllm
      pairs: [[en, zh]]
      prompt: "Translate the following text from $source_language into $target_language.\n\
        $source_language: $source\n$target_language:"
      add_bos: true  # tower-eval's prompts start with <s>, which the chat template leaves out
      samples: 0
      greedy: true
      max_tokens: 1024
    model: Unbabel/TowerInstruct-7B-v0.2
    gigabytes: 14
  tower-13b:
    <<: *tower
    model: Unbabel/TowerInstruct-13B-v0.1
    gigabytes: 26

systems:
  # Table 3, whose first three rows are also those of Table 2.
  mt-large: {generators: [mt-large]}
  mt-large-qe: {generators: [mt-large-qe]}
  mt-large-qe-ft: {generators: [ft-en-zh, ft-en-ja, ft-ja-zh]}
  ft-llama2: {generators: [llama2-kiwi87-300k]}
  tower-7b: {generators: [tower-7b]}
  tower-13b: {generators: [tower-13b]}
  self-refined: {generators: [tower-7b], draft: tower-7b}
  post-edited: {generators: [tower-7b], draft: mt-large-qe-ft}
  qe-post-edited: {generators: [tower-7b], draft: mt-large-qe-ft, metrics: [kiwi]}
  # Table 4, whose last row is ft-llama2.
  llama2-cleaned-10k: {generators: [llama2-cleaned-10k]}
  llama2-cleaned-100k: {generators: [llama2-cleaned-100k]}
  llama2-kiwi87-53k: {generators: [llama2-kiwi87-53k]}
  llama2-kiwi89-53k: {generators: [llama2-kiwi89-53k]}
  llama2-kiwi87-100k: {generators: [llama2-kiwi87-100k]}

metrics:
  bleu: {tokenize: {ja: char}}  # as WMT's OCELoT scored the submissions

evaluation:
  metrics: [bleu, chrf, chrf++, comet]
  overflow: truncate  # as in the published scores

published: [uva-table1, uva-figure1, uva-table2, uva-table3, uva-table4]
