"""Pushing the feed to receivers, as Standard Webhooks."""
