"""The public functions, in a file for each question that users ask."""
