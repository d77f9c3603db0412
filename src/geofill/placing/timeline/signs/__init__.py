"""Signs that two devices were together. Each gives a natural logarithm of odds, which is 0 if it tells nothing."""
