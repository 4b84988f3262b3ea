"""Tables: their file formats, and which column holds what."""
