"""Records in order, as pages and as streams."""
