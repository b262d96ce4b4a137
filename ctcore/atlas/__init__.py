"""Many studies in one vocabulary, and the building of an atlas from them."""
