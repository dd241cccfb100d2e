"""One module for each job that a user does. Only here do the lower layers meet."""
