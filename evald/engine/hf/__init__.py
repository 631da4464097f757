"""Hugging Face chat models, run on this machine. Only the worker process imports torch."""

from evald.engine.hf.backend import TransformersBackend

__all__ = ["TransformersBackend"]
