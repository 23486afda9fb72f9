"""What the report says of a number."""
