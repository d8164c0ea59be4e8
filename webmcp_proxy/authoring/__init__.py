"""What a publisher uses to write rules and see what they do."""
