"""The service around the kernel: Postgres, HTTP, analytics and the command line."""
