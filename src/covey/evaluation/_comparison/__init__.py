"""Several models on the same folds of one or many data sets."""
