"""What the detectors on onnxruntime share: the session, graphs, and a file for each family of models."""
