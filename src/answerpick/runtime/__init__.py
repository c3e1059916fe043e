"""Model folders and hub models, run by ONNX Runtime."""

import os

# ONNX Runtime reads this as it loads, and otherwise sends usage events.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
