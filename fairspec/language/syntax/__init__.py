"""Text to tree. The only user of lark."""
