"""Plan and fit the classifier's members, and blend and calibrate their scores."""
