"""What the detectors with MXNet checkpoints share: reading one, and running it on either runtime."""
