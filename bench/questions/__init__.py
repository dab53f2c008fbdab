"""Everyday questions about an invented month, asked over MCP: `python -m bench.questions`."""
