"""How well and how fast stories are found, beside an offline peer."""
