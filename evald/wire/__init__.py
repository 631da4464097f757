"""API dialects: a request in, a reply or a typed failure out. Nothing here does I/O."""
