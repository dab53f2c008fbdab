"""Memex: a local, private memory of what you read, copied and saved."""

import os

__version__ = "0.1.0"

# ONNX Runtime otherwise sets up its maker's telemetry as soon as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
