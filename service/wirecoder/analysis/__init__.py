"""Measures coding, by the machine on unseen stories or by anyone against a panel of judges, and searches stories."""
