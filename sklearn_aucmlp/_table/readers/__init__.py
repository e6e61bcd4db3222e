"""The types of column. Each file has one, which learns from a column and reads it."""
