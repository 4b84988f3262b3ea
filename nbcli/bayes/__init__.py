"""Count matrices in, counts and then weights out. Only arithmetic lives here."""
