"""Reports: one HTML file that works offline and prints well."""
