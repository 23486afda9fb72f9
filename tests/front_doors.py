"""A contract for import-linter: one package reaches another only through its ``__init__.py``."""

from importlinter import Contract, ContractCheck, output


class FrontDoors(Contract):
    def check(self, graph, verbose):
        intrusions = [
            f"{importer} imports {module}"
            for package in graph.find_children("covey")
            for module in graph.find_descendants(package)
            for importer in graph.find_modules_that_directly_import(module)
            if not f"{importer}.".startswith(f"{package}.")
        ]
        return ContractCheck(kept=not intrusions, metadata={"intrusions": sorted(intrusions)})

    def render_broken_contract(self, check):
        for intrusion in check.metadata["intrusions"]:
            output.print_error(intrusion)
