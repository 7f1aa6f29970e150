"""What outlasts a run: its history and its rejects, in one SQLite file that only its owner can read."""
