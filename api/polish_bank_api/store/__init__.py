"""Postgres. All SQL is here, or in the migrations."""
