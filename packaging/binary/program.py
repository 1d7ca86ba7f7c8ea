"""The frozen program: the command line, or the child process that runs the big models."""

import os
import sys

from frozen_environment import restore

restore()
# `client connect` writes this path into other tools' settings, so it must outlast the folder that we run from.
sys.executable = os.environ.pop("COMMONPLACE_BINARY", sys.executable)

if sys.argv[1:2] == ["--child"]:
    from appliance.inference.child import serve_parent

    serve_parent(int(sys.argv[2]))
else:
    from appliance.cli.main import main

    main()
