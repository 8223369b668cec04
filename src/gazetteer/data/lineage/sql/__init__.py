"""From the text of SQL to the tables and columns that it reads and writes."""
