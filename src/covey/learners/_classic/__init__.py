"""The ten learners of the evolved ensemble, with the behaviour of their namesakes in WEKA."""
