"""What is amiss in a spec that can be met."""
