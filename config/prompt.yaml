# Kaze-MT's prompt, for every generator that sets none. The paper draws a rule between the
# instruction and the source, and names no roles: this is one user turn.
prompt: |-
  You are a helpful translation assistant. Now translate the following $source_language text into natural, fluent $target_language sentence while preserving the original meaning.
  ---
  Source: $source
