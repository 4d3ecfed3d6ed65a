"""The libraries of the extra `encoder`, which nothing else imports."""

import os
from functools import lru_cache
from importlib import import_module
from typing import Any

from dragpush.errors import DragpushError, needs_extra


def library(name: str) -> Any:
    """Import one of the extra's modules, or say how to install them."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reports its use otherwise
    try:
        return import_module(name)
    except ImportError as error:
        raise DragpushError(needs_extra("An encoder", "encoder")) from error


@lru_cache(maxsize=2)  # a model is built anew by each update, and each time that it is unpickled
def session_for(graph: bytes) -> Any:
    """A session that runs the ONNX graph on its caller's thread. Threads can share it."""
    runtime = library("onnxruntime")
    if _refers_to_files(library("onnx").load_model_from_string(graph)):
        raise DragpushError(
            "The encoder's graph refers to other files, which a model must not. Export it as one "
            "ONNX file."
        )
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # threads would wait for its one lock
    options.log_severity_level = 4
    # On older processors 8-bit sums would overflow.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return runtime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def _refers_to_files(message: Any) -> bool:
    """A tensor may stand anywhere in a graph: among the weights, in a node, in a subgraph."""
    if message.DESCRIPTOR.name == "TensorProto":
        return bool(message.data_location or message.external_data)
    nested = [value for field, value in message.ListFields() if field.message_type]
    return any(
        _refers_to_files(each)
        for value in nested
        for each in ([value] if hasattr(value, "ListFields") else value)
    )
