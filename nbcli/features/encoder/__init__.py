"""A pretrained sentence encoder: its files, its network, and texts turned into vectors."""
