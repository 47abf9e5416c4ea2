"""Plumbing that knows nothing of news: the clock, errors, tasks, backoff and SQLite."""
