"""Generation: prompts, seeded sampling and post-editing, on any of the engines."""
