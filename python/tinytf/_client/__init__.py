"""`Session`, and the handling of its fetches and feeds."""
