"""Getting models from the hub, and the fast forward passes of those that score."""
