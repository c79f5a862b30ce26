"""Any brain's network as an ONNX graph."""

from importlib import import_module
from importlib.util import find_spec

import onnx

from darter.errors import InputError
from darter.tables import Tables


def onnx_model(tables: Tables) -> onnx.ModelProto:
    home = f"darter.brains.{tables.brain}.onnx_graph"
    if not find_spec(home):
        raise InputError(f"the {tables.brain} brain has no ONNX form: use `darter export c`")
    model: onnx.ModelProto = import_module(home).build(tables)
    onnx.checker.check_model(model, full_check=True)
    return model
