"""Runs the engine against a log and a store, through ports."""
