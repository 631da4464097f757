"""From a scores table to what people read."""
