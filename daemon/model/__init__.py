"""Between the store and junkd.models: parsing, the live model, its file and its rebuilds."""
