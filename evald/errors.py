"""Every error that evald raises on purpose. The message is complete: front ends print it as it is."""


class EvaldError(Exception):
    """Base of the tree."""


class InputError(EvaldError, ValueError):
    """A file, option or argument cannot be used. Nothing was sent or changed."""


class RunLockedError(InputError):
    """Another process is writing to the run folder."""


class RunConflictError(InputError):
    """The run holds replies to other prompts, questions or settings than those now given."""


class StorageError(EvaldError):
    """The disk refused a write. What was stored before stays valid."""
