"""Find the IMAP server of an address, and the accounts that Thunderbird has."""
