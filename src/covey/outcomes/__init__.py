"""One package for each kind of outcome. ``covey._outcome`` says what each gives."""
