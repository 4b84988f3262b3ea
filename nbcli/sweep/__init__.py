"""Learning from what a mailbox's owner does, and moving new spam to Junk."""
