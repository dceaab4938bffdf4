"""Checking a whole history, in the database or in an export, and the checkpoints that pin it."""
