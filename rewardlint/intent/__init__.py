"""What the author meant: the goal, endings, roles and shaping."""
