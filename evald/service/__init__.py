"""The daemon: an HTTP front end on the same engine and run folders as the command line."""
