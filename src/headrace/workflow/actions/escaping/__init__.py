"""Putting values into paths, URLs, bodies, SQL and addresses so that they stay text."""
