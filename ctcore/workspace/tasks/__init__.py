"""What a job can do: one module for each task, with `run(work) -> dict`."""
