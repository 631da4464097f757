"""What the benchmarks of `evald batch` share: a mock server, question files, clients and measurement."""
