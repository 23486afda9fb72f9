"""What the report says of classes."""
