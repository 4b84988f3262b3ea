"""A resident scorer that speaks SpamAssassin's spamd protocol."""
