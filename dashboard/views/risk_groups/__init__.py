"""The Risk groups page."""
