"""All that needs scikit-learn: covey's estimators, its search, and the fitting of any other."""
