"""One rule for each kind of typo. A rule yields the fixes that might correct it; the search tries them."""
