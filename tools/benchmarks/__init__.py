"""Measurements. Each function takes the data folder and yields a table, its header first."""
