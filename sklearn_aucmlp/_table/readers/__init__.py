"""One reader for each type of column. It is learnt in fit, and reads later rows."""
