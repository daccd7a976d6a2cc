"""Judging whole procedures: functions from a data frame to a Fit, selection included."""
