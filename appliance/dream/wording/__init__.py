"""What can be told from the words of two notes alone. These rules forbid merges; none of them allows one."""
