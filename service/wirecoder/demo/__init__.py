"""The whole loop, on bundled stories."""
