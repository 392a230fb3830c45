"""Speech recognisers, and their adaptation."""
