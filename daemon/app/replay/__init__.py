"""Measures junkd: a corpus goes through the daemon's engine, with a simulated user at its side."""
