"""A regular package, since a tutorial's data package installs one of the same name."""
