"""Update rules, step sizes, and the regimes that combine them."""
