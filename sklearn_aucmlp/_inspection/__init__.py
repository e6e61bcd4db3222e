"""What is read from a fitted classifier: explanations and importances."""
