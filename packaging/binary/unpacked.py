"""What the one file does once it has unpacked itself: hand over to the program in that folder."""

import os
import sys
from pathlib import Path

from frozen_environment import restore

restore()
program = str(Path(__file__).with_name("commonplace"))
os.execve(program, [program, *sys.argv[1:]], os.environ | {"COMMONPLACE_BINARY": sys.executable})
