"""The Clinical Transformer."""
