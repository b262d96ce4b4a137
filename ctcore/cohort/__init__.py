"""The Cohort type: selection, storage, description and the simulator."""
