"""What the detectors on onnxruntime share: the session, and the building and rewriting of graphs."""
