"""Timing turns out when no request does."""
