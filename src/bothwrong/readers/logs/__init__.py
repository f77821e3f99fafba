"""The logs of evaluation tools. Each tool's module turns its files into runs."""
