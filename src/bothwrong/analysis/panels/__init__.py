"""What several seats are worth together, and which of them to keep."""
