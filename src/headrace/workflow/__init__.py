"""Workflows: steps that each run once, on a journal that lets a run go on after a pause or a crash."""
