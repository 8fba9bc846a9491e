"""The messages that junkd puts into the user's inbox: the digest, and alarms."""
