import os
import sys

from codemoor.cli import main

# A hook's command on Windows has no other way to set the variable that works in every shell.
if home := sys._xoptions.get("codemoor_home"):
    os.environ["CODEMOOR_HOME"] = home

main()
