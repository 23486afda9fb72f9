"""One package for each kind of outcome. ``covey._outcome`` lists them, and says what each gives."""
