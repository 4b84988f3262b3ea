"""Mail on an IMAP server: its URL, the secret, the connection, and a folder as a source."""
