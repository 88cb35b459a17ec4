"""What a test needs that a newcomer's machine may lack."""

import os

import pytest


def need(present, reason):
    """Skip for a newcomer who lacks something; CI must have everything."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
