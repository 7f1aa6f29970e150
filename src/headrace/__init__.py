"""Headrace runs YAML pipelines."""
