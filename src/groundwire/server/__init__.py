"""The HTTP server: checks, the guard for chat completions, and the page."""
