"""The file formats themselves, one module each. Reading and writing share these parsers."""
