"""Each source of evidence proposes candidate positions in one shape."""
