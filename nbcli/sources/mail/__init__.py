"""Mail: one message, and the stores that hold many."""
