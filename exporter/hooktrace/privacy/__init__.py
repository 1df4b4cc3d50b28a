"""What may be kept and sent."""
