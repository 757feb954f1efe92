"""The compilers and runtimes of forests. Each gives a function of rows, or else raises."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .forest_inputs import Trained
from .harness import Points

Predictor = Callable[[Points], Any]

# The two compilers would take many minutes over more.
_MOST_COMPILED_NODES = 70_000


def _check_size(trained: Trained) -> None:
    if trained.convert().nodes > _MOST_COMPILED_NODES:
        raise TimeoutError


def compile_by_lleaves(trained: Trained, threads: int, folder: Path) -> Predictor:
    import lleaves

    _check_size(trained)
    trained.model.save_model(folder / "model.txt")
    model = lleaves.Model(str(folder / "model.txt"))
    model.compile()
    return lambda rows: model.predict(rows, n_jobs=min(threads, len(rows)))


def compile_by_tl2cgen(trained: Trained, threads: int, folder: Path) -> Predictor:
    import tl2cgen
    import treelite

    _check_size(trained)
    importers = {
        "XGBoost": treelite.frontend.from_xgboost,
        "LightGBM": treelite.frontend.from_lightgbm,
        "scikit-learn": treelite.sklearn.import_model,
    }
    options = {"parallel_comp": 4 * threads, "quantize": 1}
    library = folder / "model.so"
    tl2cgen.export_lib(
        importers[trained.library](trained.model), "gcc", library, options, verbose=False
    )
    predictor = tl2cgen.Predictor(library, nthread=threads)
    kind = predictor.threshold_type
    return lambda rows: predictor.predict(tl2cgen.DMatrix(np.asarray(rows, kind), dtype=kind))


def convert_to_onnx(trained: Trained, threads: int, folder: Path) -> Predictor:
    import onnxmltools
    import onnxruntime
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType

    types = [("rows", FloatTensorType([None, trained.rows.shape[1]]))]
    if trained.library == "XGBoost":
        model = onnxmltools.convert_xgboost(trained.model, initial_types=types)
    elif trained.library == "LightGBM":
        model = onnxmltools.convert_lightgbm(trained.model, initial_types=types, zipmap=False)
    else:
        model = skl2onnx.to_onnx(trained.model, trained.rows[:1])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    name, last = session.get_inputs()[0].name, session.get_outputs()[-1].name
    return lambda rows: session.run([last], {name: rows})[0]


PEERS = {
    "lleaves": compile_by_lleaves,
    "TL2cgen": compile_by_tl2cgen,
    "ONNX Runtime": convert_to_onnx,
}
