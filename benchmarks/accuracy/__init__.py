"""The experiments on accuracy that `junkd evaluate` does not run by itself."""
