"""What a change to a spec means."""
