"""What a user can ask for, whichever door they come by. No options, printing or threads."""
