"""What every call shares: its errors, and how it runs."""
