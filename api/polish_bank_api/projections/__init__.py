"""Projections: SQL tables that are derived from the feed, for finding things quickly. No command waits for them.

Each has one module here, and its own position, so that none can hold up another. A query reads a projection's rows and
then the short tail of the feed beyond them, so its answer is never behind.
"""
