"""The small programs in tests/fixtures/verdicts, and what real engines do with them."""
