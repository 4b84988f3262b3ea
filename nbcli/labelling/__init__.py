"""Chooses which texts a person should label, and keeps the answers in their sheet."""
