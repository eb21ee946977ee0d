"""Scripts that make parts of the manual. Run them from the checkout with `python -m`."""
