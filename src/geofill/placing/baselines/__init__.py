"""The papers' methods, which `auto` has to beat."""
