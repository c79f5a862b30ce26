"""Any brain's network as an ONNX file."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import onnx

from darter.errors import InputError
from darter.tables import Tables


def export_onnx(tables: Tables, out: Path) -> onnx.ModelProto:
    """Never replaces a different file, which may be the user's own model."""
    home = f"darter.brains.{tables.brain}.onnx_graph"
    if not find_spec(home):
        raise InputError(f"the {tables.brain} brain has no ONNX form: use `darter export c`")
    model: onnx.ModelProto = import_module(home).build(tables)
    onnx.checker.check_model(model, full_check=True)
    content = model.SerializeToString()
    if out.exists() and (out.stat().st_size != len(content) or out.read_bytes() != content):
        raise InputError(f"{out} exists and differs: remove it, or name another file")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    return model
