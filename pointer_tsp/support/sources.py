"""Telling whether a piece of Python source still computes the same."""

import ast

_WITH_DOCSTRINGS = (ast.Module, ast.ClassDef, ast.FunctionDef)


def without_prose(source: str) -> str:
    """The same code in a standard layout, with no comments or docstrings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, _WITH_DOCSTRINGS) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree)
