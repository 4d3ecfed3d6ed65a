"""`python -m dragpush`."""

from dragpush.cli import main

main()
