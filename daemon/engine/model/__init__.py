"""The live model: how it follows the store's lessons, its file, and its rebuilds."""
