"""Bots that play through the real API: among themselves, or with a person."""
