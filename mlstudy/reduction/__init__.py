"""Feature selectors and projections, all scikit-learn transformers."""
