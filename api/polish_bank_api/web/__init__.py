"""The pages for people. They have no build step."""
