"""Durable files, locks, and the disposable cache."""
