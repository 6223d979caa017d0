"""Saved models, which outlive the libraries and the code that fitted them.

``file`` reads and writes the file. It holds the steps that ``names`` lists, as the plain values
that ``plain`` makes of them. ``scikit_learn`` does the same for a user's own estimator, and
``format1`` turns the models of the first format into steps.
"""
