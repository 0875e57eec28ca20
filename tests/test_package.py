import os
import subprocess
import sys


def test_importing_it_loads_nothing_heavy_and_turns_telemetry_off():
    heavy = {"onnxruntime", "ray", "torch", "scipy", "fastapi", "pyarrow", "pytest"}
    code = f"import groundwire, os, sys; print(os.environ['ORT_DISABLE_TELEMETRY'], *{heavy} & set(sys.modules))"
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == ["1"]
