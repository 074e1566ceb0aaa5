import grimp


def test_no_module_imports_itself_by_way_of_others_even_late():
    graph = grimp.build_graph("earmark", exclude_type_checking_imports=True, cache_dir=None)
    cycles = [
        (module, *chain)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
        if module in graph.find_upstream_modules(imported)
        for chain in [graph.find_shortest_chain(imported, module)]
    ]
    assert not cycles
