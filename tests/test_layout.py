"""Each folder imports only from those under it."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import sklearn_aucmlp

PACKAGE = Path(sklearn_aucmlp.__file__).parent
LAYERS = [
    "__init__",
    "export plotting",
    "_scorecard _selector",
    "_classifier",
    "_card _report _selection",
    "_cv",
    "_ensemble",
    "_model",
    "_inspection",
    "_network",
    "_encoding",
    "_estimator losses solvers",
    "metrics",
    "_table",
    "_utils _version",
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}
# A pattern, since import checkers do not read Cython.
IMPORT = re.compile(
    r"^ *from (\.[\w.]*|sklearn_aucmlp[\w.]*) c?import \(?\s*(\w+)", re.M
)
SOURCES = [p for kind in ("py", "pyx", "pxd") for p in PACKAGE.rglob(f"*.{kind}")]


def imports(path):
    """Yield what a file imports, as dotted paths within the package."""
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for module, name in IMPORT.findall(path.read_text(encoding="utf-8")):
        yield [*resolve_name(module, package).split(".")[1:], name]


def test_imports_run_one_way():
    edges = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), imported[0])
        for path in SOURCES
        for imported in imports(path)
    }
    assert ("_ensemble", "_network") in edges
    assert not [(a, b) for a, b in edges if a != b and DEPTH[a] >= DEPTH[b]]


def attribute_reads():
    """Yield each file, and each attribute that it reads of another object than self."""
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_read = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
            if is_read and ast.unparse(node.value) != "self":
                yield path.relative_to(PACKAGE).as_posix(), node.attr


def test_only_its_owner_reads_an_estimators_private_state():
    owners = {
        "_model": {"_model/estimator.py"},
        "_card_in_use": {"_scorecard.py"},
        "_pos_index": {"_estimator/base.py", "_model/estimator.py"},
    }
    reads = list(attribute_reads())
    for name, paths in owners.items():
        assert {path for path, read in reads if read == name} == paths


def test_only_its_exporter_reads_a_members_weights():
    weights = {"coefs", "intercepts", "roots", "child"}
    paths = {path for path, read in attribute_reads() if read in weights}
    outside = {path for path in paths if not path.startswith("_model/")}
    assert outside == {"export/_networks.py", "export/_trees.py", "_card/card.py"}


def test_a_report_is_computed_without_its_rendering():
    paths = (PACKAGE / "_report").glob("*.py")
    users = {p.name for p in paths for imported in imports(p) if "render" in imported}
    assert users == {"roc_report.py"}
