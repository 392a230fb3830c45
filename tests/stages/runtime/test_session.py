import numpy as np

from cascade_stages.runtime.graph import Graph
from cascade_stages.runtime.session import LargeGraph


def test_a_large_graph_is_packed_once_there_is_work_for_it_and_gives_the_same(tmp_path):
    random, graph = np.random.default_rng(0), Graph()
    graph.save(tmp_path / "a.onnx", {"y": graph.linear(graph.input("x"), random.normal(size=(96, 300)))})
    inputs = [{"x": random.normal(size=(rows, 300)).astype(np.float32)} for rows in (1, 19)]

    def outputs(threads):
        return [LargeGraph.open(tmp_path / "a.onnx").session(threads).run(None, each)[0].tolist() for each in inputs]

    large = LargeGraph.open(tmp_path / "a.onnx")
    large.expect(1)
    unpacked, before = large.session(), outputs(2)
    assert not large.packed
    large.expect(100)
    assert large.packed and large.session() is not unpacked
    assert outputs(1) == before
