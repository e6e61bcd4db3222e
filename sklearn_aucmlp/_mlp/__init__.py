"""The networks behind AUCMLPClassifier, from input features to calibration."""
