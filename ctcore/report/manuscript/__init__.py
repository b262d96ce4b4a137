"""A report as files for a journal: figures, the numbers behind them, and a Word file."""
