"""The test runner. A test gives the same results on Bromo as on HotSpot, or checks what only Bromo does."""
