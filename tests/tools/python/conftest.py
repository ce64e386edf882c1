import os
import sys

from support import GRAPHPORT

# The package in the build tree, also for the processes that tests start.
PACKAGE_FOLDER = str(GRAPHPORT.parent.parent / "python")
sys.path.insert(0, PACKAGE_FOLDER)
os.environ["PYTHONPATH"] = PACKAGE_FOLDER
