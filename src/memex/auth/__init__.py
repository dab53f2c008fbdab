"""Who may come in: keys, OAuth connections, and the web page's sign-in."""
