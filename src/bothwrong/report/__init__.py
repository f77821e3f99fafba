"""Findings in words and tables. Nothing here computes a statistic."""
