"""What every layer needs: errors, the config, paths, private files and text. No mail."""
