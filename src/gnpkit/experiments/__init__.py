"""Experiments as data: many runs of several methods, their statistics, claims and plots."""
