"""How well stories are coded: by the machine on stories it has not seen, and by editors before a panel."""
