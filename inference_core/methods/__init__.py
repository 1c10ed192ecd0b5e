"""Ways to estimate sex from a jaw."""
