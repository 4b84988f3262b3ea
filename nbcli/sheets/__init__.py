"""The sheets that go to a person and come back: their columns, cells, origins and files."""
