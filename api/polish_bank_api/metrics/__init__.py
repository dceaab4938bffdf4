"""What an operator alerts on: a process's own counts, and gauges that are read from the database."""
