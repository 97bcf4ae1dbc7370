"""The typed config: `schema` says what it may hold, and `presets` what it starts from."""
