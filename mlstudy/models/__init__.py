"""Multi-label classifiers, all scikit-learn estimators."""
