"""What `polish-bank serve` puts around the application: the socket, processes, signals and limits."""
