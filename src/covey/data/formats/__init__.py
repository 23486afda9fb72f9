"""The readers: each turns one format into a ``RawTable``, whose columns have no roles yet."""
