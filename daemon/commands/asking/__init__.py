"""The questions that `init` and `login` put to the user."""
