"""What the report says, apart from any file format. `outline.SECTIONS` lists its sections."""
