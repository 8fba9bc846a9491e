"""Pure decisions: what happened in a mailbox, what it teaches, and what to file."""
