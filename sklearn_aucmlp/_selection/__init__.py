"""The parts of `ROCModelSelector`: its search, its portfolio and its blend."""
