"""Keeps a decision true over time: its record, what makes it stale, and its history."""
