"""What to do about a verdict: recalibrate a confidence, or gate a release on it."""
