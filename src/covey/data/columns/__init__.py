"""What the cells of a column mean: its type, its role, its missing values and its classes."""
