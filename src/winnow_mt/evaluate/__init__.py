"""Evaluation: systems' scores with their uncertainty, and what a stored pool can tell."""
