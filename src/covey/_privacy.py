"""What covey shows or stores for sharing describes at least so many rows at a time."""

FEWEST_ROWS = 5
# The name under which a column's rarer values are pooled.
OTHER = "(other)"
