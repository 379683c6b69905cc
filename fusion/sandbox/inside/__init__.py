"""Programs that start a command from within its sandbox. Each is run as text, so it uses the standard library only."""
