"""Where items come from and positions go: folders, tables and servers, behind the protocols in `base`."""
