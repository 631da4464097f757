"""Scheduling, pacing, retries and transports."""
