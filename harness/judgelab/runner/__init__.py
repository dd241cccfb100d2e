"""Turns requests into replies: concurrency, rate limits, retries and the budget.

It never sees the store.
"""
