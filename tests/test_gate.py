from facegate.evaluation.plugin.suite import TestFaceGate

__all__ = ["TestFaceGate"]
