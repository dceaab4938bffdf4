"""Comparing a wallet's own ledger with the transfers."""
