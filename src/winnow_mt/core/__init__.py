"""The values that every stage shares, and how settings, parts and files are named."""
