"""The families of classes, one file each. ``ClassLearning`` lists them."""
