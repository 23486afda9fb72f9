"""What is suspect in a table, and whether it allows an honest estimate."""
