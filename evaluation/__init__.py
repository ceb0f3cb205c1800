"""Datasets, metrics, the gate, the study, the report, the pytest plugin and the command line."""
