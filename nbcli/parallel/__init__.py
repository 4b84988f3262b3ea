"""Runs batches of work in order: in this process, in a pool of processes, or on a cluster."""
