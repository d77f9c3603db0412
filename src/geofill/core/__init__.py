"""What every package shares: the tables, geometry and errors."""
