"""Unpenalized estimation, and the tests and intervals that go with it."""
