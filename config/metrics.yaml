# Metrics that every config can name. Only those that a system uses are downloaded.
metrics:
  kiwi: {kind: kiwi, model: Unbabel/wmt22-cometkiwi-da}  # gated, CC BY-NC-SA
  comet: {kind: comet, model: Unbabel/wmt22-comet-da, reference: true}
  metricx-large: {kind: metricx, model: google/metricx-24-hybrid-large-v2p6-bfloat16}
  metricx-xl: {kind: metricx, model: google/metricx-24-hybrid-xl-v2p6-bfloat16}
  metricx-xxl: {kind: metricx, model: google/metricx-24-hybrid-xxl-v2p6-bfloat16}
  remedy: {kind: remedy, model: ShaomuTan/ReMedy-9B-24}
  similarity: {kind: similarity, model: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  consensus: {kind: consensus}

  # For evaluation.
  bleu: {kind: bleu, reference: true}
  chrf: {kind: chrf, reference: true}
  chrf++: {kind: chrf, reference: true, word_order: 2}
  metricx-xl-ref: {kind: metricx, model: google/metricx-24-hybrid-xl-v2p6-bfloat16, reference: true}
  kiwi-xl: {kind: unbabel, model: Unbabel/wmt23-cometkiwi-da-xl}  # gated, CC BY-NC-SA
  xcomet-xl: {kind: unbabel, model: Unbabel/XCOMET-XL, reference: true}  # CC BY-NC-SA
