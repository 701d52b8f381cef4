"""From frames, other layouts and files to a list of items in each row."""
