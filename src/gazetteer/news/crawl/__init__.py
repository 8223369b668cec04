"""Fetches what outlets publish about themselves, politely, and records what it holds."""
