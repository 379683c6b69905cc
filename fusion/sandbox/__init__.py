"""Child processes, and the one policy that says what they and an agent's file tools may touch."""
