import sys

from callsheet.cli import program

sys.exit(program())
