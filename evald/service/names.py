"""What the daemon and its command-line clients both know. It imports nothing, for the sake of `--help`."""

DEFAULT_DATA = "evald-data"
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8750
TOKEN_VARIABLE = "EVALD_TOKEN"

# In the data folder.
TOKEN_FILE = "token"
ADDRESS_FILE = "address"
