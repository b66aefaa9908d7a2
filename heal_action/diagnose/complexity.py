"""How hard code is to follow: each branch counts one, and one more for each branch that it is nested in."""

import ast

from heal_action.analysis.syntax_tree import children

_BRANCHES = frozenset({ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.Match})
_LEAVES = frozenset({ast.Name, ast.Constant, ast.alias})


def complexity(tree: ast.AST) -> int:
    total, pending = 0, [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if is_branch := type(node) in _BRANCHES:
            total += 1 + depth
        elif type(node) is ast.BoolOp:
            total += 1
        elif type(node) is ast.comprehension:
            total += 1 + len(node.ifs)
        for child in children(node):
            if type(child) not in _LEAVES:
                pending.append((child, depth + (is_branch and not is_elif(node, child))))
    return total


def is_elif(parent: ast.AST, child: ast.AST) -> bool:
    if not isinstance(parent, ast.If) or not isinstance(child, ast.If):
        return False
    return parent.orelse == [child] and child.col_offset == parent.col_offset
