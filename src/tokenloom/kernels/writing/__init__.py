"""The loops over a whole vocabulary that the writers of files need."""
