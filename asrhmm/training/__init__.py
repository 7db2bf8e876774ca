"""Corpora and recipes. Nothing at run time imports this package."""
