"""Inserts and updates that name a column which the table does not have."""
