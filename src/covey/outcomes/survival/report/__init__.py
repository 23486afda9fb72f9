"""What the report says of a time to an event."""
