"""Parsers that several formats share. They turn bytes into documents, and know nothing of stories."""
