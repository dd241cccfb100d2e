"""What the judges that call a chat API have in common."""
