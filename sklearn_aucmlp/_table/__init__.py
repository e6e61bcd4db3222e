"""The user's `X` and vectors become checked arrays."""
