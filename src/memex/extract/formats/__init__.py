"""One reader for each file format. Each has `read(source) -> Extracted`."""
