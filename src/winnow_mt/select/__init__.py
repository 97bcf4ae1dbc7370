"""Selection: checks that find junk, and the ranking of what remains."""
