"""What `polish-bank serve` puts around the application: Granian, workers, the log, signals and limits."""
