"""File formats that hold a table. Each gives cells, and knows nothing of what they mean."""
