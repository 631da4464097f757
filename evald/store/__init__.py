"""The run folder and the scores table that derives from it."""
