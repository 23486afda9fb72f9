"""Held-out predictions of candidates on fixed folds: splits, shared work, store and workers."""
