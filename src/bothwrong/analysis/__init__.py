"""Aligns the outcome table, applies the guards and the budget, and returns findings."""
