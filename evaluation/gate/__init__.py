"""Detections -> evidence -> verdicts. `run.run_gate` does it all, without pytest."""
