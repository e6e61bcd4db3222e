"""Cross-validation of any classifier: splits, fits on them, and workers."""
