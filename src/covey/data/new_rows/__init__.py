"""Rows that a finished model has never seen: reading them, and whether it can speak of them."""
