"""IMAP, maildir and memory behind one interface, which base.py defines."""
