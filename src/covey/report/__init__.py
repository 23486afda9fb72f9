"""The HTML page and the methods paragraph, rendered from saved results."""

__all__: list[str] = []
