"""Image retrieval: finds located pictures that look like the asked ones, and weighs each match."""
