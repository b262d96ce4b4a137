"""Bytes to a table: one module for each file format."""
