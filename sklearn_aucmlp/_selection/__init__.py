"""The parts of ROCModelSelector. They work with any classifier."""
