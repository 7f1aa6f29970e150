"""Syntax tree to Python code."""

from headrace.bloblang.compiler import folds, forms
from headrace.bloblang.compiler.code import Code, Operand
from headrace.bloblang.compiler.expressions import Compiler, Unit
from headrace.bloblang.compiler.message_view import MessageView
from headrace.bloblang.compiler.statements import BodyCompiler, compile_maps

__all__ = ["BodyCompiler", "Code", "Compiler", "MessageView", "Operand", "Unit", "compile_maps", "folds", "forms"]
