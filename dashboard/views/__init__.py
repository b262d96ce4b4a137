"""One script for each page, with its panels beside it."""
