"""What styles let a person see of a page."""
