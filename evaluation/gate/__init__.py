"""Detections -> verdicts. `run.run_gate` does it all, without pytest, and returns `results.Results`.

Its steps are evidence, rule, measure, outcome and execution. Each imports only from those before it.
"""
