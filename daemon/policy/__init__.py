"""Every rule: what moved, what it teaches, and what to file. No mailbox, no SQL and no clock."""
