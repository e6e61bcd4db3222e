"""Compare new rows with the training rows, column by column."""
