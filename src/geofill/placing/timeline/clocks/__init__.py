"""Finds how far each device's clock is off."""
