"""Who may enter: users, their passwords, sessions and tokens."""
