"""What the Thunderbird add-on can ask for, and how it is installed."""
