"""The API's operations."""

from evald.service.handlers import downloads, events, replies, runs, submitting, system

OPERATIONS = [
    operation
    for module in (submitting, runs, events, downloads, replies, system)
    for operation in module.operation
]
