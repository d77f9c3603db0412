"""Evidence about a clock and a companion. Each term maps an `Alignment` to log likelihood ratios."""
