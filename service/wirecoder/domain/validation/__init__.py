"""Checks loosely typed values, as callers and feeds give them, and makes stories and corrections of them."""
