"""Config -> detections -> scores -> verdicts. Nothing here needs pytest; `run.run_gate` is the short way in."""
