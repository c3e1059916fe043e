"""Accuracy and speed beside peers. Run each module with `python -m benchmarks.NAME --data FOLDER`."""
