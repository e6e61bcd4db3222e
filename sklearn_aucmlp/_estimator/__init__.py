"""What both estimators share: saving and the cut-off."""
