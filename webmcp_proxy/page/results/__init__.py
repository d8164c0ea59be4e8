"""Configured results, written into the page for mode `attributes`."""
