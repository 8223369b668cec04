"""What both halves stand on: the record, the index, queries and steps."""
