"""Jobs with leases, and the thread that starts them. It knows no feature."""
