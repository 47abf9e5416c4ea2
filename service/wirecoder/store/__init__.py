"""What editors and archives have said: the facts of the training topic, their copy in SQLite, and the ledger."""
