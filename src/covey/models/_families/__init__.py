"""The families that ``CoveyClassifier`` tunes, one file each, listed in ``covey._model_names``."""
