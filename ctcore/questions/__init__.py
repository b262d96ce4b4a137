"""What a cohort can be asked without a saved model: marker groups, and who benefits."""
