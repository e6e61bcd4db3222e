"""Look into a fitted classifier: explanations, importances and shifted inputs."""
