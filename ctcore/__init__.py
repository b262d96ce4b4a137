"""The Clinical Transformer."""

__version__ = "0.1.0"
