"""How people move between the moments at which their position is known."""
