"""The daemon and its commands, in the layers that CONTRIBUTING.md lists. All private."""
