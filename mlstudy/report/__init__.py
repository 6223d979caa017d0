"""Ranks, statistical tests, tables and figures."""
