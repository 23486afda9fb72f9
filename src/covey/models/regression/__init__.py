"""``--model regression``: logistic, Cox or linear, on all columns and with no selection."""
