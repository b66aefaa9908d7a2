"""How hard code is to follow: each branch counts one, and one more for each branch that it is nested in."""

import ast

_BRANCHES = (ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.Match)
_LEAVES = (ast.Name, ast.Constant, ast.expr_context, ast.alias)


def complexity(tree: ast.AST) -> int:
    total, pending = 0, [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, ast.BoolOp):
            total += 1
        elif isinstance(node, ast.comprehension):
            total += 1 + len(node.ifs)
        elif isinstance(node, _BRANCHES):
            total += 1 + depth
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _LEAVES):
                pending.append((child, depth + (isinstance(node, _BRANCHES) and not is_elif(node, child))))
    return total


def is_elif(parent: ast.AST, child: ast.AST) -> bool:
    if not isinstance(parent, ast.If) or not isinstance(child, ast.If):
        return False
    return parent.orelse == [child] and child.col_offset == parent.col_offset
