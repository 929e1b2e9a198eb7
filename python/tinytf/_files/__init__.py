"""Local files: plain, compressed, and of records."""
