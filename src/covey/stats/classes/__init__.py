"""The metrics of classes. They lie below their outcome, as ``covey compare`` uses them too."""
