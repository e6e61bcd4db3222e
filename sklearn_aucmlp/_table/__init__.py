"""Read the user's table, labels, weights and groups into checked arrays."""
