"""What sections of the report are made of: text, tables and figures."""
