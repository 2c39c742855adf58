"""What every benchmark is given."""

import os
import shutil
from functools import cached_property

from benchmarks import deployments, programs
from tests.support.tools import REPOSITORY


class Bench:
    """A scratch `folder`, the two programs, and the deployments, which are built in `kept` when first wanted."""

    def __init__(self, folder, kept):
        self.folder, self.kept = folder, kept
        self.ours = programs.compiled(REPOSITORY)
        self.come_back = None
        """What `unattended.left_open` gives, when the run includes `resting`."""

    @cached_property
    def release(self):
        return programs.unpack_release(self.folder / "release")

    @property
    def both(self):
        return self.ours, self.release

    def deployment(self, size):
        """Healthy and up to date, without whatever an earlier benchmark added."""
        return deployments.up_to_date(self.kept / size.folder_name, size)

    def copy(self, size, name):
        """A deployment that a benchmark may keep to itself, or ruin."""
        shutil.copytree(self.deployment(size).root, self.folder / name)
        os.sync()  # or the benchmark's first checkpoint would wait for all of this
        return deployments.Deployment(self.folder / name)
