"""What the commands and the Python interface do alike, by the runner that stays in one process."""
