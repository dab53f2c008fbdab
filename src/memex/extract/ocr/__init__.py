"""Reading text from pixels, on this machine."""
