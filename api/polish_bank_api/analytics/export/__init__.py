"""History as datasets: writing them, and reading them back."""
