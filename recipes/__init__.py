"""The built-in recipes and the demo's sample."""
