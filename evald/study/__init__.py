"""What to ask: question files, prompts and settings."""
