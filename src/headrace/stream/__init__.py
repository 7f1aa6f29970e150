"""Streams: records carried from an input, through processors, to an output."""
