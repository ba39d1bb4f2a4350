"""The formats of other programs, a file for each. `catalogue.py` lists them."""
