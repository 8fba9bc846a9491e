"""The first day: finding a mailbox, writing the config, installing the service, checking it all."""
