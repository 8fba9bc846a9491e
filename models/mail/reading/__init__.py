"""Reads the bytes of a message as a mail client shows them. Nothing is run or fetched."""
