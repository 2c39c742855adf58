"""The public incidents, as the shared material lays them out."""

import functools
import importlib.util
import shutil

from tests.support.tools import shared


@functools.cache
def incident_cases():
    spec = importlib.util.spec_from_file_location("incident_cases", shared("incident_cases.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def lay_out_case(root, name):
    """A checkout with that incident, or a healthy one for `healthy`."""
    shutil.copytree(shared("samples/neo-current"), root)
    incident_cases().healthy(root)
    if name != "healthy":
        incident_cases().CASES[name](root)
    return root
