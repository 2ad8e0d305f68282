"""Training the text mappers on a frozen backbone."""
