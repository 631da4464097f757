"""The report's figures. Each is a function that draws on a `Canvas` of any width."""
