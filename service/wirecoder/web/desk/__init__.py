"""What the editors' desk shows, drawn from the ledger, the store and the topics."""
