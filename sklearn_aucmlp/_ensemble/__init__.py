"""The classifier's members: their recipes, fits, blend, calibration and cut-off."""
