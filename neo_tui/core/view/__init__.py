"""What a view is made of, and how it is fitted to a width. The screen and the commands share it."""
