"""An atlas in use: how it reads a file, how it scores, and how a small cohort borrows from it."""
