"""What each producer of files does in its own way."""
