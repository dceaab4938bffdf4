"""The service's one clock, and every limit that it sets on time."""
