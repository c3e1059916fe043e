"""The papers' baselines, which need no torch. Each scores a question against a fixed list of answers."""
