"""No module imports itself, however indirectly.

`lint-imports` checks the layers, and cycles among the modules of a folder. It does not see a cycle
that passes through the folder's own __init__.py, and this test does.
"""

from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_cycle():
    graph = grimp.build_graph("samplebook", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # A cycle raises CycleError.
    assert order.index("samplebook.analyses.errors") < order.index("samplebook.cli")
