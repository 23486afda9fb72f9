"""What is suspect where the outcome is a class."""
