"""Cross-validation of any classifier: splits, clones, scores and workers."""
