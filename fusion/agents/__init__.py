"""Standing agents: who they are, what they may do, their heartbeats, and their mail."""
