"""One module for each theme of the report. Each gives functions from the `Subject` to a `Section`."""
