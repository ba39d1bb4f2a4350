"""Records whose runs a real model wrote."""
