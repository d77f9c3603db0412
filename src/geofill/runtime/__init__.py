"""Processes, clusters, progress and geofill's own folders."""
