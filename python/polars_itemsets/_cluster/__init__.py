"""Searches that are cut into parts: folders, and Dask."""
