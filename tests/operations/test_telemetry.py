import os
import subprocess
import sys

PROGRAM = """
import asyncio
from activities.agents.embedder import onnxruntime
from activities.stripe.client import call, open_stripe
from sandbox.vendors import run_vendors
from settings import load_settings

async def main():
    onnxruntime.SessionOptions()
    async with run_vendors() as vendors, open_stripe(load_settings(**vendors.settings())) as stripe:
        await call(stripe.v1.customers.list_async())

asyncio.run(main())
"""


def test_no_library_leaves_a_tracking_id_in_the_home_folder(tmp_path):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "ORT_"))}
    subprocess.run(
        [sys.executable, "-c", PROGRAM], env=inherited | {"HOME": str(tmp_path)}, check=True
    )
    assert list(tmp_path.iterdir()) == []
