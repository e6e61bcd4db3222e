"""What the estimators share: their base classes, saving, and the cut-off."""
