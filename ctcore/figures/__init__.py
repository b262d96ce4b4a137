"""From results to figures, for pages and reports alike."""
