"""Sphinx settings. Build with: sphinx-build -W doc doc/_build"""

import os

import sklearn_aucmlp

# Under Sphinx, the cluster example would log every connection.
os.environ["DASK_LOGGING__DISTRIBUTED"] = "warning"

project = "sklearn-aucmlp"
release = sklearn_aucmlp.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
default_role = "literal"

autodoc_typehints = "none"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
