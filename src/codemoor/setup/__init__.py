"""Writes each agent client's configuration."""
