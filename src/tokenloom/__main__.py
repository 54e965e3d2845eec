"""`python -m tokenloom`."""

from tokenloom.cli import main

main()
