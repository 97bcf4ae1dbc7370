"""Scoring: the metrics, and running one on a table. Importing a metric does not import torch."""
